import fc from "fast-check";
import { expect, test } from "vitest";
import { panned, placing, rangeOf } from "../time/viewport";
import { binsFor, covers } from "./screen";

const views = fc
  .tuple(fc.bigInt(-(2n ** 60n), 2n ** 60n), fc.double({ min: 11, max: 50, noNaN: true }))
  .map(([ts, bits]) => placing(ts, 0.5, 2 ** bits));

test("bins hold the view, are about a pixel wide, and stay put while it pans", () => {
  fc.assert(
    fc.property(views, fc.integer({ min: 200, max: 2000 }), (view, width) => {
      const bins = binsFor(view, width);
      const { start, end } = rangeOf(view);
      expect(bins.start <= start && bins.end >= end && covers(bins, bins)).toBe(true);
      const size = (bins.end - bins.start) / BigInt(bins.bins);
      expect(Math.abs(Number(size) - view.span / width)).toBeLessThanOrEqual(0.5);
      expect((binsFor(panned(view, 0.37), width).start - bins.start) % size).toBe(0n);
      expect(covers(bins, binsFor({ ...view, span: view.span / 3 }, width))).toBe(false);
    }),
    { seed: 1 },
  );
});
