/** How the parts of the state that are not plain JSON go into the address. */
import type { Viewport } from "../time/viewport";
import type { Codec } from "./kept";
import type { Area, Bookmark, Marker } from "./state";

function listOf(saved: unknown): unknown[] {
  if (!Array.isArray(saved)) throw new TypeError();
  return saved;
}

function numberOf(saved: unknown): number {
  if (typeof saved !== "number") throw new TypeError();
  return saved;
}

function timeOf(saved: unknown): bigint {
  if (typeof saved !== "string" || !/^-?\d{1,19}$/.test(saved)) throw new TypeError();
  return BigInt(saved);
}

export const maybeNumber: Codec<number | null> = { save: (value) => value, load: numberOf };

export const oneOf = <Value>(values: readonly Value[]): Codec<Value> => ({
  save: (value) => value,
  load(saved) {
    if (!values.includes(saved as Value)) throw new RangeError();
    return saved as Value;
  },
});

export const idList: Codec<readonly number[]> = {
  save: (ids) => ids,
  load: (saved) => listOf(saved).map(numberOf),
};

export const idSet: Codec<ReadonlySet<number>> = {
  save: (ids) => [...ids],
  load: (saved) => new Set(idList.load(saved)),
};

export const numberById: Codec<ReadonlyMap<number, number>> = {
  save: (numbers) => [...numbers],
  load: (saved) => new Map(listOf(saved).map((pair) => idList.load(pair) as [number, number])),
};

export const viewport: Codec<Viewport> = {
  save: ({ origin, fraction, span }) => [
    String(origin),
    Math.floor(fraction * 1e4) / 1e4,
    Number(span.toPrecision(9)),
  ],
  load(saved) {
    const [origin, fraction, span] = listOf(saved);
    if (!(numberOf(span) > 0 && numberOf(span) < 2 ** 65)) throw new RangeError();
    return { origin: timeOf(origin), fraction: numberOf(fraction) % 1, span: numberOf(span) };
  },
};

export const area: Codec<Area | null> = {
  save: (area) => area && [String(area.start), String(area.end), area.strict, area.tracks],
  load(saved) {
    const [start, end, strict, tracks] = listOf(saved);
    return {
      start: timeOf(start),
      end: timeOf(end),
      strict: strict === true,
      tracks: tracks === null ? null : idList.load(tracks),
    };
  },
};

export const marker: Codec<Marker | null> = {
  save: (marker) => marker && [String(marker.ts), marker.fraction ?? 0, marker.id ?? null],
  load(saved) {
    const [ts, fraction, id] = listOf(saved);
    return {
      ts: timeOf(ts),
      fraction: numberOf(fraction),
      id: id === null ? undefined : numberOf(id),
    };
  },
};

export const bookmarks: Codec<readonly Bookmark[]> = {
  save: (all) =>
    all.map(({ ts, note, color }) => [
      String(ts),
      note,
      ...(typeof color === "number" ? [color] : []),
    ]),
  load: (saved) =>
    listOf(saved).map((each) => {
      const [ts, note, color] = listOf(each);
      return {
        ts: timeOf(ts),
        note: typeof note === "string" ? note : "",
        color: typeof color === "number" ? color & 0xffffff : null,
      };
    }),
};
