/** Carries a view over to another arrangement of its files. Pure. */
import type { Snapshot } from "../state/kept";

/** Ids hold the number of their source: see docs/store.md. */
const TRACK_STEP = 1e8;
const ROW_STEP = 1e12;
/** A source's heading has the id -1 - source. Below these lie the extra tracks. */
const MOST_SOURCES = 9000;

interface Placed {
  offset_ns: bigint;
  moved_ns: bigint;
}

export const sourceOfTrack = (track: number) => Math.floor(track / TRACK_STEP);

/** `after` has the files of `before` in their order, but for the one `removed`, and perhaps more. */
export function rebased(
  snapshot: Snapshot,
  before: Placed[],
  after: Placed[],
  removed = Infinity,
): Snapshot {
  const source = (old: number) => (old === removed ? null : old - Number(old > removed));
  const idIn = (step: number, id: number) => {
    const now = source(Math.floor(id / step));
    return now === null ? null : now * step + (id % step);
  };
  const track = (id: number) => {
    if (id >= 0) return idIn(TRACK_STEP, id);
    const now = id < -MOST_SOURCES ? -1 - id : source(-1 - id);
    return now === null ? null : -1 - now;
  };
  const now = (old: number) => after[source(old) ?? NaN];
  const shiftOf = (old: number) => {
    const [was, is] = [before[old], now(old)];
    return was && is ? is.moved_ns - was.moved_ns : 0n;
  };
  // The view stays on the first file that the user has left alone, wherever lining up puts that.
  const shift = shiftOf(before.findIndex((file, old) => file.offset_ns === now(old)?.offset_ns));
  const time = (ts: string, by = shift) => String(BigInt(ts) + by);

  const tracks = (ids: number[]) => ids.flatMap((id) => track(id) ?? []);
  const byTrack = (pairs: [number, number][]) =>
    pairs.flatMap(([id, value]) => tracks([id]).map((each) => [each, value]));
  const bySource = <Each extends { source?: number }>(all: Each[]) =>
    all
      .filter((each) => each.source !== removed)
      .map((each) => (each.source === undefined ? each : { ...each, source: source(each.source) }));
  const marker = ([ts, fraction, id]: [string, number, number | null]) => {
    const row = id === null ? null : idIn(ROW_STEP, id);
    const by = id === null || row === null ? shift : shiftOf(Math.floor(id / ROW_STEP));
    return [time(ts, by), fraction, row];
  };

  /** Every kept value that holds a time or an id. Null drops it. */
  const carriers: Record<string, (saved: never) => unknown> = {
    view: ([origin, ...rest]: [string, number, number]) => [time(origin), ...rest],
    area([start, end, strict, ids]: [string, string, boolean, number[] | null]) {
      const left = ids && tracks(ids);
      return left?.length === 0 ? null : [time(start), time(end), strict, left];
    },
    a: marker,
    b: marker,
    item: (id: number) => idIn(ROW_STEP, id),
    bookmarks: (all: [string, ...unknown[]][]) => all.map(([ts, ...rest]) => [time(ts), ...rest]),
    collapsed: tracks,
    uncapped: tracks,
    pinned: tracks,
    ranks: byTrack,
    heights: byTrack,
    "events.tasks": tracks,
    "events.file": source,
    "events.files": (all: { source: number; tasks: number[] }[]) =>
      bySource(all.map((each) => ({ ...each, tasks: tracks(each.tasks) }))),
    "plots.chosen": bySource,
    "plots.off": bySource,
    "values.value": (key: string) => key.replace(/^\d+/, (id) => String(track(Number(id)))),
  };
  return Object.fromEntries(
    Object.entries(snapshot).flatMap(([name, json]) => {
      if (!Object.hasOwn(carriers, name)) return [[name, json]];
      try {
        const value = carriers[name]?.(JSON.parse(json) as never) ?? null;
        return value === null ? [] : [[name, JSON.stringify(value)]];
      } catch {
        return []; // an address may hold anything
      }
    }),
  );
}
