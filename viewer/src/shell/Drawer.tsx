import { useErrorBoundary, useRef } from "preact/hooks";
import { messageOf } from "../data/source";
import { fitSelection, openPanel } from "../state/actions";
import type { Panel } from "../state/feature";
import { formatDuration, formatExact } from "../time/format";
import { clamp } from "../time/viewport";
import { drag } from "../timeline/drag";
import { ShownContext, useViewer } from "../ui/context";
import { Failure, IconButton, Notice } from "../ui/controls";

const MIN_HEIGHT = 90;

function Status() {
  const { state } = useViewer();
  const measured = state.area.value;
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

function PanelBody({ panel, shown }: { panel: Panel & { supported: boolean }; shown: boolean }) {
  const [error] = useErrorBoundary((thrown) => console.error(thrown)) as [unknown, unknown];
  // Once shown, a panel stays mounted, and so keeps its results and its scroll position.
  const mounted = useRef(false);
  mounted.current ||= shown;
  if (!mounted.current) return null;
  return (
    <div class="panel" role="tabpanel" aria-label={panel.title} hidden={!shown}>
      {error ? (
        <Failure message={`${panel.title} failed: ${messageOf(error)}`} />
      ) : panel.supported ? (
        <ShownContext.Provider value={shown}>
          <panel.Content />
        </ShownContext.Provider>
      ) : (
        <Notice title={`${panel.title} is not available here`}>
          This page does not hold what it needs. Open the trace with traceglass view.
        </Notice>
      )}
    </div>
  );
}

export function Drawer() {
  const { state } = useViewer();
  const open = state.panelOpen.value;
  const panels = state.panels.value;
  const current = panels.find(({ id }) => id === state.panel.value) ?? panels[0];
  const isShown = (id: string) => open && id === current?.id;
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
          {panels.map(({ id, title }) => (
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
      {panels.map((panel) => (
        <PanelBody key={panel.id} panel={panel} shown={isShown(panel.id)} />
      ))}
    </section>
  );
}
