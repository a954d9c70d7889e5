/** The mouse, the trackpad and touch, on the tracks and on the axis. */
import { fitRange, pan, scrollBy, select, zoom } from "../state/actions";
import { entriesBetween, ROW_HEIGHT } from "../state/layout";
import type { Point, State } from "../state/state";
import { clamp, timeAt } from "../time/viewport";
import { type Gesture, pointIn } from "./drag";
import { edgeNear, featureAt, hitTest, idOf, timeIn } from "./hit";

/** Wheel travel, in pixels, that halves or doubles the view. */
const WHEEL_DOUBLING = 240;
/** A pinch arrives as small wheel steps with Ctrl held. */
const PINCH = { below: 30, gain: 4 };

export function onWheel(state: State, event: WheelEvent): void {
  event.preventDefault();
  const unit = [1, ROW_HEIGHT * 2, state.height.value][event.deltaMode] ?? 1;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  const forcesZoom = event.ctrlKey || event.metaKey;
  if (event.shiftKey && !forcesZoom) {
    // Browsers report a wheel turned with Shift on either axis.
    (state.wheelZooms.value ? scrollBy : pan)(state, dx + dy);
  } else if (Math.abs(dx) > Math.abs(dy)) {
    pan(state, dx);
  } else if (forcesZoom || state.wheelZooms.value) {
    const { x } = pointIn(event.currentTarget as Element, event);
    const gain = forcesZoom && Math.abs(dy) < PINCH.below ? PINCH.gain : 1;
    zoom(state, x / state.width.value, 2 ** clamp((dy * gain) / WHEEL_DOUBLING, -8, 8));
  } else {
    scrollBy(state, dy);
  }
}

/** The tracks between two heights of the canvas, with those that are folded into them. */
function tracksBetween(state: State, from: number, to: number): number[] {
  const top = state.top.value;
  const entries = entriesBetween(
    state.layout.value,
    top + Math.min(from, to),
    top + Math.max(from, to),
  );
  const folded = new Set(entries.filter((entry) => entry.collapsed).map(({ node }) => node));
  const chosen = new Set(entries.map(({ node }) => node));
  for (const node of folded.size > 0 ? state.tree.value.nodes : []) {
    if (node.parent && folded.has(node.parent)) chosen.add(node) && folded.add(node);
  }
  return [...chosen].filter((node) => node.layers.length > 0).map(({ id }) => id);
}

/**
 * Selects from `start` to the pointer: strictly, if that is leftwards. On the tracks it takes only
 * those that it crosses, and each end snaps to a nearby edge.
 */
export function areaGesture(state: State, start: Point, onTracks: boolean): Gesture {
  const timeOf = (at: Point) =>
    (onTracks ? edgeNear(state, at) : null) ??
    timeAt(state.view.value, clamp(at.x / state.width.value, 0, 1));
  const anchor = timeOf(start);
  return {
    move(at) {
      const ts = timeOf(at);
      const tracks = onTracks ? tracksBetween(state, start.y, at.y) : [];
      state.dragging.value = true;
      state.selectedId.value = null;
      state.area.value = {
        ...(ts < anchor ? { start: ts, end: anchor } : { start: anchor, end: ts }),
        tracks: tracks.length > 0 ? tracks : null,
        strict: ts < anchor,
      };
    },
    click: () => (state.area.value = null),
    end: () => (state.dragging.value = false),
  };
}

export function panGesture(state: State, canvas: HTMLElement): Gesture {
  return {
    move(at, last) {
      canvas.classList.add("panning");
      if (at.x !== last.x) pan(state, last.x - at.x);
      scrollBy(state, last.y - at.y);
    },
    click(at) {
      const tip = featureAt(state, at);
      if (tip?.click) tip.click();
      else select(state, idOf(hitTest(state, at)));
    },
    end: () => canvas.classList.remove("panning"),
  };
}

export function zoomToMarkAt(state: State, at: Point): void {
  const tip = featureAt(state, at);
  const hit = hitTest(state, at);
  tip?.doubleClick?.();
  if (tip?.doubleClick || !hit) return;
  const { tile, record } = hit;
  const end = isFinite(tile.end(record)) ? timeIn(tile, tile.end(record)) : state.trace.value.end;
  fitRange(state, { start: timeIn(tile, tile.start(record)), end });
}
