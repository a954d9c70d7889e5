/** The mouse, the trackpad and touch, on the tracks and on the axis. */
import { fitRange, pan, scrollBy, select, zoom } from "../state/actions";
import { ROW_HEIGHT } from "../state/layout";
import type { Point, State } from "../state/state";
import { clamp, timeAt } from "../time/viewport";
import { type Gesture, pointIn } from "./drag";
import { edgeNear, hitTest, idOf, timeIn } from "./hit";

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

/** Measures from `start` to the pointer. On the tracks, each end snaps to a nearby edge. */
export function measureGesture(state: State, start: Point, snaps: boolean): Gesture {
  const timeOf = (at: Point) =>
    (snaps ? edgeNear(state, at) : null) ??
    timeAt(state.view.value, clamp(at.x / state.width.value, 0, 1));
  const anchor = timeOf(start);
  return {
    move(at) {
      const ts = timeOf(at);
      state.measured.value = ts < anchor ? { start: ts, end: anchor } : { start: anchor, end: ts };
    },
    click: () => (state.measured.value = null),
  };
}

export function panGesture(state: State, canvas: HTMLElement): Gesture {
  return {
    move(at, last) {
      canvas.classList.add("panning");
      if (at.x !== last.x) pan(state, last.x - at.x);
      scrollBy(state, last.y - at.y);
    },
    click: (at) => select(state, idOf(hitTest(state, at))),
    end: () => canvas.classList.remove("panning"),
  };
}

export function zoomToMarkAt(state: State, at: Point): void {
  const hit = hitTest(state, at);
  if (!hit) return;
  const { tile, record } = hit;
  const end = isFinite(tile.end(record)) ? timeIn(tile, tile.end(record)) : state.trace.value.end;
  fitRange(state, { start: timeIn(tile, tile.start(record)), end });
}
