/** The totals of a selected area, as server/routes/area.py gives them, from tracks that are whole. */
import type { Description, TimeRange, TrackTotal } from "../types";
import type { Sheet } from "./packing";
import { isUnfinished, type Lane, type Rows } from "./rows";

const MOST_NAMES = 2000;

export type Area = Partial<TimeRange> & { tracks?: readonly number[]; strict?: boolean };

type Details = Sheet<"child_dur" | "parent_distance">;

const larger = (a: bigint, b: bigint) => (a > b ? a : b);
const smaller = (a: bigint, b: bigint) => (a < b ? a : b);

/** The area, cut to the time that the file holds. */
function rangeOf({ start, end }: Area, trace: Description): TimeRange {
  const held = trace.window ?? { start: -(2n ** 63n), end: 2n ** 63n };
  return {
    start: larger(start ?? held.start, held.start),
    end: smaller(end ?? held.end, held.end),
  };
}

function* selected(lane: Lane, area: Area, trace: Description): Generator<number> {
  if (lane.kept < lane.count) {
    throw new Error(
      "This file holds only a part of these tracks, so it cannot add up an area exactly. " +
        "Clear the area, or open the trace with traceglass view.",
    );
  }
  const { start, end } = rangeOf(area, trace);
  for (let at = lane.first; at < lane.end; at++) {
    const ts = lane.rows.ts.exact(at);
    const until = ts + lane.rows.dur.exact(at);
    if (ts < end && (area.strict ? ts >= start && until <= end : ts >= start || until > start)) {
      yield at;
    }
  }
}

/** Each name's time in the `counted` rows. A span inside another of its name adds nothing. */
function addTotals(
  all: Rows,
  { rows, first, end }: Lane,
  counted: Set<number>,
  { parent_distance: distance }: Details,
  totals: Map<string, bigint>,
): void {
  const places = Array.from({ length: end - first }, (_, n) => first + n);
  const placeOf = new Map(places.map((at) => [rows.id.number(at), at]));
  const parentOf = (at: number) =>
    distance.number(at) ? placeOf.get(rows.id.number(at) - distance.number(at)) : undefined;
  const children = new Map<number | undefined, number[]>();
  for (const at of places) {
    const siblings = children.get(parentOf(at)) ?? [];
    siblings.push(at);
    children.set(parentOf(at), siblings);
  }
  const outermost = new Map<string, number>();
  const open = [{ at: -1, name: "", inner: 0n, waiting: children.get(undefined) ?? [] }];
  for (let call = open.at(-1); call; call = open.at(-1)) {
    const at = call.waiting.pop();
    if (at !== undefined) {
      const { name } = all.label(rows.site.number(at));
      if (!outermost.has(name)) outermost.set(name, at);
      open.push({ at, name, inner: 0n, waiting: children.get(at) ?? [] });
      continue;
    }
    open.pop();
    // One that does not count itself stands for the calls inside it that do.
    const time = counted.has(call.at) ? rows.dur.exact(call.at) : call.inner;
    const caller = open.at(-1);
    if (caller) caller.inner += time;
    if (outermost.get(call.name) !== call.at) continue;
    outermost.delete(call.name);
    totals.set(call.name, (totals.get(call.name) ?? 0n) + time);
  }
}

/** `ranks` are groups of tracks: only the first that has a selected one is added up. */
export function nameTotals(
  all: Rows,
  area: Area,
  trace: Description,
  ranks: number[][],
  details: Details,
) {
  const chosen = area.tracks && new Set(area.tracks);
  const working = ranks.map((tracks) => tracks.filter((track) => chosen?.has(track) ?? true));
  const byName = new Map<string, { count: number; self: bigint; max_dur: bigint }>();
  const totals = new Map<string, bigint>();
  let whole = 0n;
  for (const track of working.find((tracks) => tracks.length > 0) ?? []) {
    const lane = all.lane(track, "spans") as Lane;
    const counted = [...selected(lane, area, trace)].filter((at) => !isUnfinished(lane.rows, at));
    addTotals(all, lane, new Set(counted), details, totals);
    for (const at of counted) {
      const { name } = all.label(lane.rows.site.number(at));
      const sums = byName.get(name) ?? { count: 0, self: 0n, max_dur: 0n };
      const dur = lane.rows.dur.exact(at);
      const own = larger(dur - details.child_dur.exact(at), 0n);
      sums.count++;
      sums.self += own;
      sums.max_dur = larger(sums.max_dur, dur);
      whole += own;
      byName.set(name, sums);
    }
  }
  const names = [...byName].map(([name, sums]) => {
    return {
      name,
      ...sums,
      total: totals.get(name),
      share: Number(sums.self) / Number(whole || 1n),
    };
  });
  names.sort((a, b) => Number(b.self - a.self) || (a.name < b.name ? -1 : 1));
  return { names: names.slice(0, MOST_NAMES) };
}

export function trackTotals(all: Rows, area: Area, trace: Description): { tracks: TrackTotal[] } {
  const range = rangeOf(area, trace);
  const [start, end] = [larger(range.start, trace.start), smaller(range.end, trace.end)];
  const chosen = area.tracks && new Set(area.tracks);
  const tracks = trace.tracks.flatMap(({ id, layers }) => {
    if (chosen && !chosen.has(id)) return [];
    let [spans, busy] = [0, 0n];
    // The layers of one table, which are named TABLE.COLUMN, draw the same rows.
    const others = new Map<string | undefined, number>();
    for (const lane of layers.flatMap(({ name }) => all.lane(id, name) ?? [])) {
      const { rows, layer } = lane;
      let count = 0;
      for (const at of selected(lane, area, trace)) count += rows.count.number(at);
      if (layer !== "spans") {
        others.set(layer.split(".")[0], count);
        continue;
      }
      spans = count;
      for (let at = lane.first; at < lane.end && rows.row.number(at) === 0; at++) {
        const [ts, dur] = [rows.ts.exact(at), rows.dur.exact(at)];
        busy += larger((dur < 0n ? end : smaller(ts + dur, end)) - larger(ts, start), 0n);
      }
    }
    const total = {
      track_id: id,
      spans,
      others: [...others.values()].reduce((sum, count) => sum + count, 0),
      busy_ns: busy,
      off_cpu_ns: null,
      share: busy ? Number(busy) / Number(end - start) : null,
    };
    return total.spans || total.others || busy ? [total] : [];
  });
  return { tracks };
}
