import { toggleTrack } from "../state/actions";
import { type Entry, HEADER_HEIGHT, isHeading, MORE_HEIGHT, pathOf } from "../state/layout";
import { plural } from "../time/format";
import { clamp } from "../time/viewport";
import { useViewer } from "../ui/context";
import { Icon } from "../ui/controls";

const INDENT = 12;
const DEEPEST_INDENT = 6;

function TrackName({ entry, top }: { entry: Entry; top: number }) {
  const { state } = useViewer();
  const { node, height, hiddenRows, collapsed } = entry;
  const y = entry.top - top;
  // The name of a tall track stays in sight for as long as the track does.
  const lowest = height - HEADER_HEIGHT - (hiddenRows === null ? 0 : MORE_HEIGHT);
  const title = `${pathOf(node)} ${node.detail}`.trim();
  const isBare = entry.lanes.length === 0 && !node.extra;
  const text = (
    <>
      <span class="name">{node.name}</span>
      <span class="muted">{node.detail}</span>
      {collapsed && node.descendants > 0 && (
        <span class="muted">({plural(node.descendants, "track")})</span>
      )}
    </>
  );
  return (
    <div
      class={[
        "track",
        isHeading(entry) && "heading",
        isBare && "bare",
        !node.track && !node.extra && "source",
      ]
        .filter(Boolean)
        .join(" ")}
      style={{ transform: `translateY(${y}px)`, height: `${height}px` }}
    >
      <div
        class="track-name"
        style={{
          paddingTop: `${clamp(-y, 0, lowest)}px`,
          paddingLeft: `${4 + Math.min(node.depth, DEEPEST_INDENT) * INDENT}px`,
        }}
      >
        {entry.collapsible ? (
          <button
            class="label"
            title={title}
            aria-expanded={!collapsed}
            onClick={() => toggleTrack(state, state.collapsed, node.id)}
          >
            <Icon name={collapsed ? "right" : "down"} />
            {text}
          </button>
        ) : (
          <div class="label plain" title={title}>
            {text}
          </div>
        )}
        {hiddenRows === 0 && (
          <button class="link fewer" onClick={() => toggleTrack(state, state.uncapped, node.id)}>
            Show fewer rows
          </button>
        )}
      </div>
      {hiddenRows !== null && hiddenRows > 0 && (
        <button class="link more" onClick={() => toggleTrack(state, state.uncapped, node.id)}>
          <Icon name="down" />
          Show {plural(hiddenRows, "more row")}
        </button>
      )}
    </div>
  );
}

/** Only the tracks on screen have elements. */
export function TrackNames() {
  const { state } = useViewer();
  return (
    <div class="tracks">
      {state.visibleEntries.value.map((entry) => (
        <TrackName key={entry.node.id} entry={entry} top={state.top.value} />
      ))}
    </div>
  );
}
