import { useSignal } from "@preact/signals";
import type { Signal } from "@preact/signals";
import { frameParameters } from "../analysis/choices";
import type { TrackTotal } from "../data/types";
import { selectArea, toggleTrack } from "../state/actions";
import type { Tip } from "../state/feature";
import { type Entry, HEADER_HEIGHT, isHeading, MORE_HEIGHT } from "../state/layout";
import type { Point, State } from "../state/state";
import * as tracks from "../state/track-actions";
import { inHex, type Node, pathOf } from "../state/tree";
import { formatDuration, plural } from "../time/format";
import { clamp } from "../time/viewport";
import { drag } from "../timeline/drag";
import { useRoute, useViewer } from "../ui/context";
import { Icon, IconButton } from "../ui/controls";
import { Menu, MenuItem } from "../ui/popups";
import { TipBox, useRested } from "../ui/TipBox";

const INDENT = 12;
const DEEPEST_INDENT = 6;
const NOUNS = {
  spans: "span",
  instants: "instant",
  samples: "sample",
  losses: "gap",
  values: "value",
};

interface Shared {
  hovered: Signal<Node | null>;
  /** Where a dragged track would land, in the layout's pixels. */
  landing: Signal<number | null>;
}

const ownExtra = (node: Node) => (node.track ? undefined : node.extras[0]);

function definitionOf(node: Node): Tip {
  const title = `${pathOf(node)} ${node.detail}`.trim();
  const definition = node.track?.description ?? ownExtra(node)?.description;
  const counts = node.layers.map(({ name, kind, count }) =>
    kind === "spans" && name !== "spans" ? plural(count, name, name) : plural(count, NOUNS[kind]),
  );
  const tid = node.track?.kind === "thread" && node.track.tid;
  const bothWays = tid && `tid ${tid} (${inHex(tid)})`;
  const facts = [node.track?.kind, bothWays, node.track?.unit, ...counts]
    .filter(Boolean)
    .join(" · ");
  const isNew = definition && !node.name.includes(definition);
  return { title, lines: [isNew ? definition : "", facts] };
}

function reorder(state: State, entry: Entry, { landing }: Shared, event: PointerEvent): void {
  const { byId, height } = state.layout.value;
  const peers = tracks.peersOf(state, entry.node).flatMap(({ id }) => byId.get(id) ?? []);
  const last = peers.at(-1) ?? entry;
  const after = state.layout.value.entries.find((e) => e.top > last.top && e.indent <= last.indent);
  let before: Entry | undefined = entry;
  drag(event, () => ({
    move({ y }) {
      before = peers.find((peer) => entry.top + y < peer.top + Math.min(peer.height, 60) / 2);
      landing.value = before?.top ?? after?.top ?? height;
    },
    end() {
      landing.value = null;
      tracks.moveTrack(state, entry.node, before?.node);
    },
  }));
}

function TrackMenu({ entry }: { entry: Entry }) {
  const { state } = useViewer();
  const { node, height } = entry;
  const select = () => {
    const { start, end } = state.area.value ?? state.trace.value;
    const ids = tracks.withDescendants(state, [node]);
    selectArea(state, { start, end: state.area.value ? end : end + 1n, tracks: ids });
  };
  return (
    <>
      <MenuItem onClick={select} disabled={ownExtra(node) !== undefined}>
        Select this track
      </MenuItem>
      <MenuItem onClick={() => tracks.stepTrack(state, node, -1)}>Move up</MenuItem>
      <MenuItem onClick={() => tracks.stepTrack(state, node, 1)}>Move down</MenuItem>
      <MenuItem stays onClick={() => tracks.resizeTrack(state, entry, height * 1.5)}>
        Taller
      </MenuItem>
      <MenuItem stays onClick={() => tracks.resizeTrack(state, entry, height / 1.5)}>
        Shorter
      </MenuItem>
      {ownExtra(node)?.remove && (
        <MenuItem onClick={() => ownExtra(node)?.remove?.()}>Remove</MenuItem>
      )}
    </>
  );
}

function TrackName({ entry, y, shared }: { entry: Entry; y: number; shared: Shared }) {
  const { state } = useViewer();
  const { node, height, hiddenRows, collapsed } = entry;
  const fixed = entry.top < state.fixedHeight.value;
  const covered = fixed ? 0 : state.fixedHeight.value - y;
  // The name of a tall track stays in sight for as long as the track does.
  const lowest = height - HEADER_HEIGHT - (hiddenRows === null ? 0 : MORE_HEIGHT);
  const pinned = state.pinned.value.includes(node.id);
  const classes = {
    track: true,
    heading: isHeading(entry),
    bare: entry.lanes.length + entry.extras.length === 0,
    source: !node.track && node.extras.length === 0,
    fixed,
    visited: state.visitedTrack.value === node.id,
    chosen: state.areaTracks.value?.has(node.id),
  };
  const hover = {
    onPointerEnter: () => (shared.hovered.value = node),
    onPointerLeave: () => (shared.hovered.value = null),
    onPointerDown: () => (shared.hovered.value = null),
  };
  const text = (
    <>
      <span class="name">{node.name}</span>
      <span class="muted">{node.detail || (pinned && node.parent?.name)}</span>
      {collapsed && node.descendants > 0 && (
        <span class="muted">({plural(node.descendants, "track")})</span>
      )}
    </>
  );
  const uncap = () => {
    tracks.resizeTrack(state, entry, null);
    toggleTrack(state, state.uncapped, node.id);
  };
  return (
    <div
      class={Object.entries(classes)
        .flatMap(([name, on]) => (on ? name : []))
        .join(" ")}
      style={{
        transform: `translateY(${y}px)`,
        height: `${height}px`,
        clipPath: covered > 0 ? `inset(${covered}px 0 0)` : "",
        "--name-top": `${clamp(covered, 0, lowest)}px`,
      }}
    >
      <div
        class="track-name"
        style={{ paddingLeft: `${4 + Math.min(entry.indent, DEEPEST_INDENT) * INDENT}px` }}
      >
        {entry.collapsible ? (
          <button
            class="label"
            aria-expanded={!collapsed}
            onClick={() => toggleTrack(state, state.collapsed, node.id)}
            {...hover}
          >
            <Icon name={collapsed ? "right" : "down"} />
            {text}
          </button>
        ) : (
          <div class="label plain" {...hover}>
            {text}
          </div>
        )}
        {hiddenRows === 0 && (
          <button class="link fewer" onClick={uncap}>
            Show fewer rows
          </button>
        )}
        <div class="track-tools">
          <span
            class="grip"
            title="Drag to reorder"
            onPointerDown={(event) => reorder(state, entry, shared, event)}
          >
            <Icon name="grip" />
          </span>
          <IconButton
            icon="pin"
            label={pinned ? "Unpin" : "Pin to the top"}
            pressed={pinned}
            onClick={() => tracks.togglePin(state, node.id)}
          />
          <Menu label="Track options" icon="more">
            <TrackMenu entry={entry} />
          </Menu>
        </div>
        {!classes.bare && (
          <div
            class="splitter track-splitter"
            onDblClick={() => tracks.resizeTrack(state, entry, null)}
            onPointerDown={(event) =>
              drag(event, (start) => ({
                move: (at) => tracks.resizeTrack(state, entry, height + at.y - start.y),
              }))
            }
          />
        )}
      </div>
      {hiddenRows !== null && hiddenRows > 0 && (
        <button class="link more" onClick={uncap}>
          <Icon name="down" />
          Show {plural(hiddenRows, "more row")}
        </button>
      )}
    </div>
  );
}

function TrackTip({ node, at }: { node: Node; at: Point }) {
  const { state } = useViewer();
  const { source } = state;
  const hasSpans = node.layers.some(({ name }) => name === "spans");
  const rested = useRested();
  const asks = rested && hasSpans && source.capabilities.has("track-totals");
  const given = asks ? { tracks: [node.id] } : null;
  const total = useRoute<{ tracks: TrackTotal[] }>("track-totals", given).value?.tracks[0];
  const mayHaveFrames = rested && node.track && source.capabilities.has("frame_count");
  const ofFrames = mayHaveFrames ? { ...frameParameters(state), track: node.id } : null;
  const frames = useRoute<{ count: number }>("frame_count", ofFrames).value?.count;
  const tip = definitionOf(node);
  if (frames) tip.lines.push(plural(frames, "frame"));
  if (total) tip.lines.push(`${formatDuration(total.busy_ns)} in spans`);
  if (total?.off_cpu_ns) tip.lines.push(`${formatDuration(total.off_cpu_ns)} off the CPU`);
  return <TipBox tip={tip} at={at} />;
}

function Hints({ hovered, landing }: Shared) {
  const { state } = useViewer();
  const entry = hovered.value && state.visibleEntries.value.find((e) => e.node === hovered.value);
  if (landing.value !== null) {
    return <div class="landing" style={{ top: `${state.screenY(landing.value) - 1}px` }} />;
  }
  if (!entry) return null;
  const at = { x: state.namesWidth.value - 8, y: Math.max(0, state.screenY(entry.top)) - 14 };
  return <TrackTip key={entry.node.id} node={entry.node} at={at} />;
}

/** Only the tracks on screen have elements. */
export function TrackNames() {
  const { state } = useViewer();
  const shared = { hovered: useSignal<Node | null>(null), landing: useSignal<number | null>(null) };
  return (
    <div class="tracks" role="group" aria-label="Tracks">
      {state.visibleEntries.value.map((entry) => (
        <TrackName key={entry.node.id} entry={entry} y={state.screenY(entry.top)} shared={shared} />
      ))}
      <Hints {...shared} />
    </div>
  );
}
