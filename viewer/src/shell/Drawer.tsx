import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { messageOf } from "../data/source";
import { openPanel, togglePanelSize } from "../state/actions";
import { resetView } from "../state/address";
import type { Panel } from "../state/feature";
import { clamp } from "../time/viewport";
import { drag } from "../timeline/drag";
import { ShownContext, useViewer } from "../ui/context";
import { IconButton, Notice } from "../ui/controls";

const MIN_HEIGHT = 90;

/** Tabs fall into groups by their order: overviews, calls, other data, and tools. */
const groupOf = (order: number) => [20, 40, 70].filter((first) => order >= first).length;

function PanelBody({ panel, shown }: { panel: Panel & { supported: boolean }; shown: boolean }) {
  const { state } = useViewer();
  const [error, retry] = useErrorBoundary((thrown) => console.error(thrown)) as [
    unknown,
    () => void,
  ];
  // Once shown, a panel stays mounted, and so keeps its results and its scroll position.
  const mounted = useRef(false);
  mounted.current ||= shown;
  if (!mounted.current) return null;
  return (
    <div class="panel" role="tabpanel" aria-label={panel.title} hidden={!shown}>
      {error ? (
        <Notice title={`${panel.title} failed`}>
          {messageOf(error)}{" "}
          <button
            class="link"
            onClick={() => {
              resetView(state);
              retry();
            }}
          >
            Reset the view
          </button>
        </Notice>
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
  const enlarged = state.panelEnlarged.value;
  const inspectors = state.features.value.flatMap(({ inspector }) =>
    open && inspector && inspector.panel !== current?.id && inspector.shown() ? inspector : [],
  );
  const tabs = useRef<HTMLDivElement>(null);
  useEffect(() => {
    tabs.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }, [current?.id]);
  const stepTab = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const all = [...(tabs.current?.children ?? [])] as HTMLElement[];
    if (!step || !tabs.current?.querySelector(":focus-visible")) return;
    event.preventDefault();
    const next = all.at((all.indexOf(event.target as HTMLElement) + step) % all.length);
    next?.focus();
    next?.click();
  };
  const resize = (event: PointerEvent) => {
    const before = (event.currentTarget as HTMLElement).parentElement?.offsetHeight ?? 0;
    drag(event, (start) => ({
      move({ y }) {
        const height = clamp(before + start.y - y, MIN_HEIGHT, innerHeight * 0.75);
        state.panelEnlarged.value = false;
        state.panelHeight.value = Math.round(height);
      },
    }));
  };
  return (
    <section
      class="drawer"
      aria-label="Panels"
      style={{ height: !open ? "auto" : enlarged ? "70vh" : `${state.panelHeight.value}px` }}
    >
      {open && <div class="splitter drawer-splitter" onPointerDown={resize} />}
      <div class="drawer-bar">
        <div role="tablist" aria-label="Panels" ref={tabs} onKeyDown={stepTab}>
          {panels.map(({ id, title, order }, index) => (
            <button
              role="tab"
              key={id}
              class={groupOf(order) > groupOf(panels[index - 1]?.order ?? order) ? "first" : ""}
              tabIndex={id === current?.id ? 0 : -1}
              aria-selected={isShown(id)}
              onClick={() => openPanel(state, id)}
            >
              {title}
            </button>
          ))}
        </div>
        <IconButton
          icon="taller"
          label="Enlarge the panel"
          pressed={enlarged}
          onClick={() => togglePanelSize(state)}
        />
        <IconButton
          icon={open ? "down" : "up"}
          label={open ? "Hide the panel" : "Show the panel"}
          onClick={() => (state.panelOpen.value = !open)}
        />
      </div>
      <div class="drawer-body">
        {panels.map((panel) => (
          <PanelBody key={panel.id} panel={panel} shown={isShown(panel.id)} />
        ))}
        {inspectors.map(({ panel, Content }) => (
          <aside key={panel} class="inspector" aria-label="Inspector">
            <Content />
          </aside>
        ))}
      </div>
    </section>
  );
}
