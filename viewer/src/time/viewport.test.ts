import fc from "fast-check";
import { expect, test } from "vitest";
import { tileIndexAt, tileStart } from "../data/tile";
import { scene, share } from "./arbitraries";
import * as viewport from "./viewport";

const { confined, fitted, levelFor, panned, rangeOf, shareOf, timeAt, zoomed } = viewport;

test("tells neighbouring nanoseconds apart at a timestamp that no double holds", () => {
  const ts = 1750000000000000001n;
  const view = fitted({ start: ts, end: ts + 1n }, 0.5);
  expect([shareOf(view, ts), shareOf(view, ts + 1n)]).toEqual([0.25, 0.75]);
  expect([timeAt(view, 0.3), timeAt(view, 0.7)]).toEqual([ts, ts + 1n]);
});

test("zooming keeps the time under the pointer", () => {
  const factor = fc.double({ min: 0.01, max: 100, noNaN: true });
  fc.assert(
    fc.property(scene, share, factor, ({ trace, view }, at, by) => {
      const ts = timeAt(view, at);
      const after = zoomed(view, shareOf(view, ts), by, trace);
      expect(shareOf(after, ts)).toBeCloseTo(shareOf(view, ts), 9);
    }),
  );
});

test("zooming in ends at one nanosecond, or at one tick of a faster clock", () => {
  fc.assert(
    fc.property(scene, fc.integer({ min: -9, max: 0 }), ({ trace, view }, finest_level) => {
      expect(zoomed(view, 0.5, 1e-30, { ...trace, finest_level }).span).toBe(2 ** finest_level);
    }),
  );
});

test("panning there and back returns to the same place", () => {
  fc.assert(
    fc.property(scene, share, ({ view }, by) => {
      const there = panned(view, -by);
      expect(there.fraction).toBeGreaterThanOrEqual(0);
      expect(there.fraction).toBeLessThan(1);
      expect(shareOf(panned(there, by), view.origin)).toBeCloseTo(shareOf(view, view.origin), 9);
    }),
  );
});

test("a confined view stays on the trace", () => {
  fc.assert(
    fc.property(scene, fc.integer({ min: -1e6, max: 1e6 }), ({ trace, view }, by) => {
      const after = confined(panned(view, by), trace);
      expect(shareOf(after, trace.start)).toBeLessThan(0.0101);
      expect(shareOf(after, trace.end)).toBeGreaterThan(0.9899);
    }),
  );
});

test("a few tiles cover any view", () => {
  fc.assert(
    fc.property(scene, ({ trace, view }) => {
      const level = levelFor(view, 1500, trace);
      const { start, end } = rangeOf(view);
      const [first, last] = [tileIndexAt(level, start), tileIndexAt(level, end)];
      expect(tileStart(level, first)).toBeLessThanOrEqual(start);
      expect(tileStart(level, last + 1n)).toBeGreaterThan(end);
      expect(last - first).toBeLessThan(4n);
    }),
  );
});
