import { useComputed } from "@preact/signals";
import { fitSelection, goToMarkers, highlightName, selectArea } from "../state/actions";
import { unitsOffered } from "../state/commands";
import { leftOut } from "../state/drawing-less";
import { formatDuration, formatExact, formatTime, plural } from "../time/format";
import { useViewer } from "../ui/context";
import { IconButton, Swatch } from "../ui/controls";
import { Menu, MenuItem } from "../ui/popups";

function AreaChip() {
  const { state } = useViewer();
  const area = state.area.value;
  if (!area) return null;
  const fit = () => {
    state.selectedId.value = state.selected.value = null;
    fitSelection(state);
  };
  return (
    <span class="chip" role="group" aria-label="Selected area">
      <button class="link" title="Zoom to it" onClick={fit}>
        Selected {formatExact(area.end - area.start)}
      </button>
      <span class="muted">
        on {area.tracks ? plural(area.tracks.length, "track") : "all tracks"}
      </span>
      <button
        class="link"
        title="Strict takes the spans that lie wholly inside; intersecting, all that touch it (Q)"
        onClick={() => selectArea(state, { ...area, strict: !area.strict })}
      >
        {area.strict ? "strict" : "intersecting"}
      </button>
      <IconButton icon="close" label="Clear the area" onClick={() => selectArea(state, null)} />
    </span>
  );
}

function MarkerChip() {
  const { state } = useViewer();
  const { a, b } = state.markers;
  if (!a.value && !b.value) return null;
  const gap = state.markerGap.value;
  return (
    <span class="chip markers" role="group" aria-label="Markers">
      {(["a", "b"] as const).map((which) => {
        const marker = state.markers[which].value;
        return (
          marker && (
            <button class="link" onClick={() => goToMarkers(state, [marker])}>
              <b>{which.toUpperCase()}</b>{" "}
              {formatTime(marker.ts - state.trace.value.start, marker.fraction)}
            </button>
          )
        );
      })}
      {gap !== null && (
        <button class="link" onClick={() => goToMarkers(state, [a.value, b.value])}>
          <b>B − A</b> {formatExact(gap)}
        </button>
      )}
      <IconButton
        icon="close"
        label="Remove the markers"
        onClick={() => (a.value = b.value = null)}
      />
    </span>
  );
}

function NameChip() {
  const { state } = useViewer();
  const name = state.highlighted.value;
  if (!name) return null;
  return (
    <span class="chip" role="group" aria-label="Highlighted name">
      <Swatch name={name} />
      <span class="name">{name}</span>
      <IconButton
        icon="close"
        label="Stop highlighting"
        onClick={() => highlightName(state, null)}
      />
    </span>
  );
}

function DrawingLess() {
  const { state } = useViewer();
  const parts = leftOut(state);
  if (parts.length === 0) return null;
  return (
    <button class="link name" title="Settings" onClick={() => (state.dialog.value = "settings")}>
      Not drawn: {parts.join(", ")}
    </button>
  );
}

/** The line under the tracks: what is chosen, and so what the panels show. */
export function Status() {
  const { state } = useViewer();
  // A signal as a child changes the text alone, which matters in each frame of a zoom.
  const inView = useComputed(() => `${formatDuration(state.view.value.span)} in view`);
  const unit = state.unit.value;
  return (
    <div class="status">
      <AreaChip />
      <MarkerChip />
      <NameChip />
      <span class="status-hint muted">
        The panels show the whole trace. Shift+drag on the tracks selects a part.
      </span>
      <span class="activity" />
      <DrawingLess />
      <span class="in-view muted">{inView}</span>
      <Menu label="Unit of time" text={unit === "auto" ? "Unit" : unit}>
        {unitsOffered(state).map((name) => (
          <MenuItem checked={name === unit} onClick={() => (state.unit.value = name)}>
            {name === "auto" ? "Time, in a unit that suits" : name}
          </MenuItem>
        ))}
      </Menu>
    </div>
  );
}
