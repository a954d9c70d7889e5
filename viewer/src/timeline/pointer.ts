/** The mouse, the trackpad and touch, on the tracks and on the axis. */
import { fitRange, pan, scrollBy, select, selectArea, setMarker, zoom } from "../state/actions";
import { entriesBetween, type Entry, ROW_HEIGHT } from "../state/layout";
import type { TimeRange } from "../data/types";
import type { Point, State } from "../state/state";
import { withDescendants } from "../state/track-actions";
import { clamp } from "../time/viewport";
import { type Gesture, pointIn } from "./drag";
import { edgeNear, featureAt, type Hit, hitTest, idOf, momentAt, timeIn } from "./hit";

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
  const [top, bottom] = [state.layoutY(Math.min(from, to)), state.layoutY(Math.max(from, to))];
  const hidden = ({ top: y, height }: Entry) =>
    y >= state.fixedHeight.value && y + height <= state.top.value + state.fixedHeight.value;
  const entries = entriesBetween(state.layout.value, top, bottom).filter((each) => !hidden(each));
  const folded = entries.filter((entry) => entry.collapsed).map(({ node }) => node);
  const open = entries.filter((entry) => !entry.collapsed && entry.lanes.length > 0);
  return [...open.map(({ node }) => node.id), ...withDescendants(state, folded)];
}

/**
 * Selects from `start` to the pointer: strictly, if that is leftwards. On the tracks it takes only
 * those that it crosses, and each end snaps to a nearby edge.
 */
export function areaGesture(state: State, start: Point, onTracks: boolean): Gesture {
  const timeOf = (at: Point) => ((onTracks && edgeNear(state, at)) || momentAt(state, at.x)).ts;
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
    click(at) {
      const hit = onTracks ? hitTest(state, at) : null;
      const isSpan = hit?.lane.layer.kind === "spans";
      const area = isSpan ? { ...rangeOfHit(state, hit), tracks: [hit.lane.track.id] } : null;
      selectArea(state, area && { ...area, strict: true });
    },
    end: () => (state.dragging.value = false),
  };
}

function panGesture(state: State, canvas: HTMLElement): Gesture {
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

export function trackGesture(state: State, press: PointerEvent, start: Point): Gesture {
  if (press.altKey) {
    const mark = (at: Point) =>
      setMarker(state, press.shiftKey ? "b" : "a", edgeNear(state, at) ?? momentAt(state, at.x));
    return { move: mark, click: mark };
  }
  return press.shiftKey || press.button === 2
    ? areaGesture(state, start, true)
    : panGesture(state, press.currentTarget as HTMLElement);
}

/** The whole nanoseconds that enclose a mark. */
function rangeOfHit(state: State, { tile, record }: Hit): TimeRange {
  const end = tile.end(record);
  return {
    start: timeIn(tile, Math.floor(tile.start(record))),
    end: isFinite(end) ? timeIn(tile, Math.ceil(end)) : state.trace.value.end,
  };
}

export function zoomToMarkAt(state: State, at: Point): void {
  const tip = featureAt(state, at);
  const hit = hitTest(state, at);
  tip?.doubleClick?.();
  if (tip?.doubleClick || !hit) return;
  fitRange(state, rangeOfHit(state, hit));
}
