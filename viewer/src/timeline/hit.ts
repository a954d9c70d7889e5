/** Finds what is drawn at a point of the track canvas. */
import type { Tile } from "../data/tile";
import type { Tip } from "../state/feature";
import { entriesBetween, type Lane } from "../state/layout";
import type { Marker, Point, State } from "../state/state";
import { clamp, exactTimeAt, timeAt } from "../time/viewport";
import { Frame } from "./frame";

/** How far the pointer may miss a thin mark. */
const REACH = 4;

export interface Hit {
  lane: Lane;
  row: number;
  tile: Tile;
  record: number;
  /** On screen; either may lie far outside it. */
  left: number;
  right: number;
}

type Found = Omit<Hit, "lane" | "row">;

/** A record's time as a timestamp. */
export const timeIn = (tile: Tile, offset: number) => tile.origin + BigInt(Math.round(offset));

function markAt(frame: Frame, lane: Lane, row: number, x: number): Found | null {
  let nearest: Found | null = null;
  let least = REACH;
  frame.eachMark(frame.slices(lane, row), row, (tile, record, left, right) => {
    if (lane.layer.kind === "spans" && frame.isTooNarrow(tile, record)) return;
    const distance = Math.max(left - x, x - Math.max(right, left + 1), 0);
    // Of two under the pointer, the later is drawn on top.
    if (distance <= least) [nearest, least] = [{ tile, record, left, right }, distance];
  });
  return nearest;
}

function valueAt(frame: Frame, lane: Lane, x: number): Found | null {
  const slice = frame.slices(lane, 0).find(({ left, right }) => left <= x && x < right);
  if (!slice) return null;
  const { tile } = slice;
  const xOf = (record: number) => slice.x + tile.start(record) * frame.scale;
  let record = -1;
  while (record + 1 < tile.length && xOf(record + 1) <= x + 1) record++;
  return record < 0 ? null : { tile, record, left: xOf(record), right: x };
}

export function hitTest(state: State, point: Point | null): Hit | null {
  if (!point) return null;
  const frame = new Frame(state);
  const y = state.layoutY(point.y);
  const lane = entriesBetween(state.layout.value, y, y)[0]?.lanes.find(
    ({ top, rows, rowHeight }) => top <= y && y < top + rows * rowHeight,
  );
  if (!lane) return null;
  const row = Math.floor((y - lane.top) / lane.rowHeight);
  const found =
    lane.layer.kind === "values"
      ? valueAt(frame, lane, point.x)
      : markAt(frame, lane, row, point.x);
  return found && { lane, row, ...found };
}

/** What a feature drew at a point, if one did. */
export function featureAt(state: State, point: Point | null): Tip | null {
  if (!point) return null;
  const frame = new Frame(state);
  for (const feature of state.features.value) {
    const tip = feature.hit?.(point, frame);
    if (tip) return tip;
  }
  const y = state.layoutY(point.y);
  const found = entriesBetween(state.layout.value, y, y)[0]?.extras.find(
    ({ top, height }) => top <= y && y < top + height,
  );
  if (!found) return null;
  return (
    found.extra.hit?.(point, frame, { y: frame.screenY(found.top), height: found.height }) ?? null
  );
}

/** The id of the span or instant that was hit, if it is one. */
export function idOf(hit: Hit | null): number | null {
  const id = hit && hit.lane.layer.kind !== "values" ? hit.tile.id(hit.record) : -1;
  return id < 0 ? null : id;
}

/** A record's time, with the part of a nanosecond. */
export function momentIn(tile: Tile, offset: number): Marker {
  const ps = Math.round(offset * 1000);
  const whole = Math.floor(ps / 1000);
  return Number.isSafeInteger(ps)
    ? { ts: tile.origin + BigInt(whole), fraction: (ps - whole * 1000) / 1000 }
    : { ts: timeIn(tile, offset) };
}

/** The edge of a span or an instant at `point`, if one is within reach. */
export function edgeNear(state: State, point: Point): Marker | null {
  const hit = hitTest(state, point);
  const id = idOf(hit);
  if (!hit || id === null) return null;
  const [toStart, toEnd] = [Math.abs(hit.left - point.x), Math.abs(hit.right - point.x)];
  const offset = toStart <= toEnd ? hit.tile.start(hit.record) : hit.tile.end(hit.record);
  const isNear = Math.min(toStart, toEnd) <= REACH && isFinite(offset);
  return isNear ? { ...momentIn(hit.tile, offset), id } : null;
}

/** The time at `x`, as finely as the trace's clock tells it. */
export function momentAt(state: State, x: number): Marker {
  const [view, share] = [state.view.value, clamp(x / state.width.value, 0, 1)];
  if (state.trace.value.finest_level >= 0) return { ts: timeAt(view, share) };
  const { ts, fraction } = exactTimeAt(view, share);
  return { ts, fraction: Math.round(fraction * 1000) / 1000 };
}

/** What a key means by "here": the pointer, or else the selected item, or else the middle. */
export function timeUnderPointer(state: State): Marker {
  const [pointer, item] = [state.pointer.value, state.selected.value];
  if (pointer) return edgeNear(state, pointer) ?? momentAt(state, pointer.x);
  if (item) return { ts: item.ts, fraction: item.fine?.fraction, id: item.id };
  return momentAt(state, state.width.value / 2);
}
