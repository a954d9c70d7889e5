import { useSignalEffect } from "@preact/signals";
import { type CanvasHTMLAttributes, type ComponentChildren, Fragment } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { collapseAll, scrollTo } from "../state/actions";
import type { State } from "../state/state";
import { pathOf } from "../state/tree";
import { clamp, timeAt } from "../time/viewport";
import { axisPainter, markerGesture } from "../timeline/axis";
import { drag, pointIn } from "../timeline/drag";
import { overlayPainter } from "../timeline/overlay";
import { gripAt, overviewGesture, overviewPainter } from "../timeline/overview";
import { areaGesture, onWheel, trackGesture, zoomToMarkAt } from "../timeline/pointer";
import { scenePainter } from "../timeline/scene";
import { keepPainted, type Painter } from "../timeline/surface";
import { useViewer } from "../ui/context";
import { Icon, IconButton, Notice } from "../ui/controls";
import { TALLEST_SCROLL } from "../ui/row-window";
import { Tooltip } from "./Tooltip";
import { TrackNames } from "./TrackNames";

function Painted(props: CanvasHTMLAttributes & { painter: (state: State) => Painter }) {
  const { painter, ...attributes } = props;
  const { state } = useViewer();
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(
    () => (canvas.current ? keepPainted(canvas.current, painter(state)) : undefined),
    [],
  );
  return <canvas ref={canvas} {...attributes} />;
}

function TrackFilter() {
  const { state } = useViewer();
  const anyCollapsed = state.collapsed.value.size > 0;
  return (
    <div class="corner">
      <div class="field">
        <Icon name="filter" />
        <input
          id="filter"
          aria-label="Filter tracks"
          placeholder="Filter tracks"
          autocomplete="off"
          spellcheck={false}
          value={state.filter.value}
          onInput={(event) => {
            state.filter.value = event.currentTarget.value;
            scrollTo(state, 0);
          }}
          onKeyDown={(event) => {
            if (event.key === "Escape") state.filter.value = "";
            if (event.key === "Escape" || event.key === "Enter") event.currentTarget.blur();
          }}
        />
      </div>
      <IconButton
        icon={anyCollapsed ? "expand" : "collapse"}
        label={anyCollapsed ? "Expand all tracks" : "Collapse all tracks"}
        onClick={() => (anyCollapsed ? (state.collapsed.value = new Set()) : collapseAll(state))}
      />
    </div>
  );
}

/** Names the groups whose headings have scrolled away. */
function Breadcrumb() {
  const path = pathOf(useViewer().state.scrolledEntries.value[0]?.node.parent);
  return (
    <div class="corner breadcrumb" title={path}>
      <span>{path}</span>
    </div>
  );
}

/** A real scroll bar over content that stays put, and is drawn for the scroll position. */
function Scroller({ children }: { children: ComponentChildren }) {
  const { state } = useViewer();
  const element = useRef<HTMLDivElement>(null);
  const spacer = useRef<HTMLDivElement>(null);
  const speed = () => Math.max(1, state.maxScroll.value / TALLEST_SCROLL);
  useSignalEffect(() => {
    const position = state.top.value / speed();
    if (!element.current || !spacer.current) return;
    spacer.current.style.height = `${state.maxScroll.value / speed()}px`;
    if (Math.abs(element.current.scrollTop - position) >= 1) element.current.scrollTop = position;
  });
  const onScroll = () => {
    const position = element.current?.scrollTop ?? 0;
    if (Math.abs(position - state.top.value / speed()) >= 1) scrollTo(state, position * speed());
  };
  return (
    <div class="scroller" ref={element} onScroll={onScroll} tabIndex={-1}>
      <div class="pinned">{children}</div>
      <div ref={spacer} />
    </div>
  );
}

function Emptiness() {
  const { state } = useViewer();
  if (state.layout.value.entries.length > 0) return null;
  if (state.tree.value.nodes.length > 0) {
    return <Notice title="No track matches">Change or clear the track filter.</Notice>;
  }
  return state.trace.value.live ? (
    <Notice title="Waiting for events">They appear here as they are recorded.</Notice>
  ) : (
    <Notice title="This trace is empty">It has no spans, instants, counters or samples.</Notice>
  );
}

function Tracks() {
  const { state } = useViewer();
  return (
    <Scroller>
      <div class="stage">
        <Painted class="scene" aria-hidden painter={scenePainter} />
        <Painted
          class="overlay"
          role="img"
          aria-label="Timeline"
          painter={overlayPainter}
          onWheel={(event) => onWheel(state, event)}
          onPointerDown={(event) => {
            state.pointer.value = null;
            drag(event, (start) => trackGesture(state, event, start), true);
          }}
          onPointerMove={(event) => {
            if (!event.buttons) state.pointer.value = pointIn(event.currentTarget, event);
          }}
          onPointerUp={(event) => (state.pointer.value = pointIn(event.currentTarget, event))}
          onContextMenu={(event) => event.preventDefault()}
          onPointerLeave={() => (state.pointer.value = null)}
          onDblClick={(event) => zoomToMarkAt(state, pointIn(event.currentTarget, event))}
        />
        <Tooltip />
      </div>
      <TrackNames />
      <Emptiness />
    </Scroller>
  );
}

export function Timeline() {
  const { state } = useViewer();
  const resizeNames = (event: PointerEvent) => {
    const before = state.namesWidth.value;
    drag(event, (start) => ({
      move: ({ x }) => (state.namesWidth.value = Math.round(clamp(before + x - start.x, 140, 640))),
    }));
  };
  const strips = state.features.value
    .flatMap((feature) => feature.strips ?? [])
    .filter((strip) => strip.shown?.() ?? true);
  const sizes = {
    "--names": `${state.namesWidth.value}px`,
    gridTemplateRows: `38px 24px minmax(0, 1fr) ${strips.map(({ height }) => `${height}px`).join(" ")}`,
  };
  return (
    <main class="timeline" style={sizes}>
      <TrackFilter />
      <Painted
        class="overview"
        role="img"
        aria-label="Overview of the whole trace"
        painter={overviewPainter}
        onPointerDown={(event) => drag(event, (start) => overviewGesture(state, start))}
        onPointerMove={(event) => {
          if (!event.buttons) event.currentTarget.dataset.grip = gripAt(state, event.offsetX);
        }}
      />
      <Breadcrumb />
      <Painted
        class="axis"
        role="img"
        aria-label="Time axis: drag to select"
        painter={axisPainter}
        onWheel={(event) => onWheel(state, event)}
        onPointerDown={(event) =>
          drag(event, (start) => markerGesture(state, start) ?? areaGesture(state, start, false))
        }
        onDblClick={({ offsetX }) => {
          const ts = timeAt(state.view.value, offsetX / state.width.value);
          for (const feature of state.features.value) feature.onAxisDoubleClick?.(ts);
        }}
      />
      <Tracks />
      {strips.map(({ title, Content, Controls }) => (
        <Fragment key={title}>
          <div class="corner strip">
            {title}
            {Controls && <Controls />}
          </div>
          <div class="strip" role="group" aria-label={title}>
            <Content />
          </div>
        </Fragment>
      ))}
      <div class="splitter names-splitter" onPointerDown={resizeNames} />
    </main>
  );
}
