/** Finds what is drawn at a point of the track canvas. */
import type { Tile } from "../data/tile";
import type { Tip } from "../state/feature";
import { entriesBetween, innerBox, type Lane } from "../state/layout";
import type { Point, State } from "../state/state";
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
  const y = point.y + frame.top;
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
  const [entry] = entriesBetween(state.layout.value, point.y + frame.top, point.y + frame.top);
  if (!entry?.node.extra?.hit) return null;
  const { y, height } = innerBox(entry);
  return entry.node.extra.hit(point, frame, { y: y - frame.top, height });
}

/** The id of the span or instant that was hit, if it is one. */
export function idOf(hit: Hit | null): number | null {
  const id = hit && hit.lane.layer.kind !== "values" ? hit.tile.id(hit.record) : -1;
  return id < 0 ? null : id;
}

/** The time of the edge of a span or an instant at `point`, if one is within reach. */
export function edgeNear(state: State, point: Point): bigint | null {
  const hit = hitTest(state, point);
  if (!hit || idOf(hit) === null) return null;
  const [toStart, toEnd] = [Math.abs(hit.left - point.x), Math.abs(hit.right - point.x)];
  const offset = toStart <= toEnd ? hit.tile.start(hit.record) : hit.tile.end(hit.record);
  return Math.min(toStart, toEnd) <= REACH && isFinite(offset) ? timeIn(hit.tile, offset) : null;
}
