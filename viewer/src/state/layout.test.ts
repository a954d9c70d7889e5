import fc from "fast-check";
import { expect, test } from "vitest";
import type { Track } from "../data/types";
import { entriesBetween, layOut, type LayoutOptions } from "./layout";
import { buildTree } from "./tree";

function track(id: number, parent_id: number | null, name: string, rows = 0, source_id = 0): Track {
  const layer = { name: "spans", kind: "spans", count: rows, rows, min: null, max: null } as const;
  const unnumbered = {
    kind: "thread",
    pid: null,
    tid: null,
    cpu: null,
    unit: null,
    description: null,
  };
  return { id, parent_id, source_id, name, layers: rows ? [layer] : [], ...unnumbered };
}

function layoutOf(tracks: Track[], options: Partial<LayoutOptions> = {}) {
  const ids = [...new Set(tracks.map(({ source_id }) => source_id))];
  const sources = ids.map((id) => ({
    id,
    name: `file ${id}`,
    format: "json",
    tables: {},
    cycle_length: null,
    cycle_zero: null,
  }));
  const plain = { filter: "", collapsed: new Set<number>(), uncapped: new Set<number>() };
  return layOut(buildTree({ tracks, sources }), { ...plain, ...options });
}

const namesOf = (...given: Parameters<typeof layoutOf>) =>
  layoutOf(...given).entries.map(({ node }) => " ".repeat(node.depth) + node.name);

const TRACKS = [
  track(0, null, "app"),
  track(1, 0, "main", 40),
  track(2, 0, "idle"),
  track(3, 0, "io", 1),
  track(4, null, "silent"),
  track(5, 4, "asleep"),
];

test("tracks with nothing in or under them are hidden", () => {
  expect(namesOf(TRACKS)).toEqual(["app", " main", " io"]);
});

test("several sources each get a heading", () => {
  const tracks = [track(0, null, "a", 1, 0), track(1, null, "b", 1, 1), track(2, null, "c", 1, 0)];
  expect(namesOf(tracks)).toEqual(["file 0", " a", " c", "file 1", " b"]);
});

test("a filter keeps what is above and below a match, even in a folded group", () => {
  const collapsed = new Set([0]);
  expect(namesOf(TRACKS, { collapsed })).toEqual(["app"]);
  expect(namesOf(TRACKS, { collapsed, filter: "IO" })).toEqual(["app", " io"]);
  expect(namesOf(TRACKS, { filter: "app" })).toEqual(["app", " main", " io"]);
});

test("a deep track is capped until it is expanded, and folds to one row", () => {
  const rows = (options: Partial<LayoutOptions>) => {
    const entry = layoutOf(TRACKS, options).byId.get(1);
    return [entry?.lanes[0]?.rows, entry?.hiddenRows];
  };
  expect(rows({})).toEqual([24, 16]);
  const crowded = layoutOf([...TRACKS, track(6, 0, "a", 16), track(7, 0, "b", 17)]);
  expect([1, 6, 7].map((id) => crowded.byId.get(id)?.lanes[0]?.rows)).toEqual([12, 16, 12]);
  expect(rows({ uncapped: new Set([1]) })).toEqual([40, 0]);
  expect(rows({ collapsed: new Set([1]) })).toEqual([1, null]);
});

test("the visible entries are exactly those that touch the screen", () => {
  const property = fc.property(
    fc.array(fc.nat(30)),
    fc.nat(900),
    fc.nat(900),
    (rows, top, height) => {
      const layout = layoutOf(rows.map((count, id) => track(id, null, "t", count)));
      const touching = layout.entries.filter(
        (e) => e.top + e.height > top && e.top <= top + height,
      );
      expect(entriesBetween(layout, top, top + height)).toEqual(touching);
    },
  );
  fc.assert(property, { seed: 7 });
});
