import type { FunctionComponent } from "preact";
import type { Capability } from "../data/source";
import { fitSelection, openPanel } from "../state/actions";
import type { PanelId } from "../state/state";
import { formatDuration, formatExact } from "../time/format";
import { clamp } from "../time/viewport";
import { drag } from "../timeline/drag";
import { useViewer } from "./context";
import { IconButton, Notice } from "./controls";
import { Details } from "./Details";
import { Diagnostics } from "./Diagnostics";
import { Sql } from "./Sql";
import { Summary } from "./Summary";

interface Panel {
  title: string;
  needs: Capability | null;
  Content: FunctionComponent;
}

/** A new panel is a component and a line here. */
const PANELS: Record<PanelId, Panel> = {
  summary: { title: "Summary", needs: "summary", Content: Summary },
  details: { title: "Selection", needs: "item", Content: Details },
  sql: { title: "SQL", needs: "query", Content: Sql },
  diagnostics: { title: "Diagnostics", needs: null, Content: Diagnostics },
};

const MIN_HEIGHT = 90;

function Status() {
  const { state } = useViewer();
  const measured = state.measured.value;
  return (
    <div class="status">
      {measured && (
        <button class="link measured" title="Zoom to it (F)" onClick={() => fitSelection(state)}>
          Measured {formatExact(measured.end - measured.start)}
        </button>
      )}
      <span class="activity" />
      <span class="in-view muted">{formatDuration(state.view.value.span)} in view</span>
    </div>
  );
}

export function Drawer() {
  const { state } = useViewer();
  const open = state.panelOpen.value;
  const panels = Object.entries(PANELS) as [PanelId, Panel][];
  const isShown = (id: PanelId) => open && id === state.panel.value;
  const resize = (event: PointerEvent) => {
    const before = state.panelHeight.value;
    drag(event, (start) => ({
      move({ y }) {
        const height = clamp(before + start.y - y, MIN_HEIGHT, innerHeight * 0.75);
        state.panelHeight.value = Math.round(height);
      },
    }));
  };
  return (
    <section class="drawer" style={{ height: open ? `${state.panelHeight.value}px` : "auto" }}>
      {open && <div class="splitter drawer-splitter" onPointerDown={resize} />}
      <div class="drawer-bar">
        <div role="tablist">
          {panels.map(([id, { title }]) => (
            <button role="tab" aria-selected={isShown(id)} onClick={() => openPanel(state, id)}>
              {title}
            </button>
          ))}
        </div>
        <Status />
        <IconButton
          icon={open ? "down" : "up"}
          label={open ? "Hide the panel" : "Show the panel"}
          onClick={() => (state.panelOpen.value = !open)}
        />
      </div>
      {/* Hidden panels stay mounted, and so keep their results and their scroll position. */}
      {panels.map(([id, { title, needs, Content }]) => (
        <div class="panel" role="tabpanel" aria-label={title} hidden={!isShown(id)}>
          {needs === null || state.source.capabilities.has(needs) ? (
            <Content />
          ) : (
            <Notice title={`${title} is not available here`}>
              This page does not hold what it needs. Open the trace with traceglass view.
            </Notice>
          )}
        </div>
      ))}
    </section>
  );
}
