import { expect, test } from "vitest";
import { rebased } from "./rebasing";

const file = (moved: number, offset = 0) => ({
  moved_ns: BigInt(moved),
  offset_ns: BigInt(offset),
});
const saved = (values: object) =>
  Object.fromEntries(Object.entries(values).map(([name, each]) => [name, JSON.stringify(each)]));

test("removing a file drops what was its own, and renumbers and moves the rest", () => {
  const view = saved({
    view: ["1000", 0, 50],
    pinned: [4, 100_000_002, -1, -2, -20_000],
    item: 7,
    a: ["1010", 0, 1_000_000_000_003],
    area: ["1000", "1020", false, [4]],
    "plots.chosen": [{ key: "x", source: 0 }, { key: "y", source: 1 }, { key: "z" }],
    heights: "nonsense",
    panel: "files",
  });
  expect(rebased(view, [file(0), file(900)], [file(0)], 0)).toEqual(
    saved({
      view: ["100", 0, 50],
      pinned: [2, -1, -20_000],
      a: ["110", 0, 3],
      "plots.chosen": [{ key: "y", source: 0 }, { key: "z" }],
      panel: "files",
    }),
  );
});

test("only a marker on a row goes along with the file that is moved", () => {
  const view = { view: ["1000", 0, 50], b: ["1020", 0, null] };
  expect(
    rebased(saved({ ...view, a: ["1010", 0, 3] }), [file(0), file(0)], [file(5, 5), file(0)]),
  ).toEqual(saved({ ...view, a: ["1015", 0, 3] }));
});
