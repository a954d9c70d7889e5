import fc from "fast-check";
import { expect, test } from "vitest";
import { layOut, NODE } from "./layout";

test("any graph, loops and all, gets a place of its own for each element within the width", () => {
  const name = fc.nat(14).map(String);
  const names = Array.from({ length: 15 }, (_, index) => String(index));
  fc.assert(
    fc.property(fc.array(fc.tuple(name, name), { maxLength: 30 }), (links) => {
      const spots = [...layOut(names, links, 600).spots.values()];
      expect(new Set(spots.map(({ x, y }) => `${x} ${y}`)).size).toBe(names.length);
      expect(Math.max(...spots.map(({ x }) => x + NODE.width))).toBeLessThanOrEqual(600);
    }),
    { seed: 1 },
  );
});

test("a chain is straight, and a tee's second branch goes below it", () => {
  const links = [
    ["in", "tee"],
    ["tee", "a"],
    ["tee", "b"],
    ["a", "out"],
  ] as const;
  const { spots } = layOut(["out", "b", "a", "tee", "in"], [...links], 2000);
  const below = [...spots].filter(([, { y }]) => y !== spots.get("in")?.y).map(([name]) => name);
  expect(below).toEqual(["b"]);
});
