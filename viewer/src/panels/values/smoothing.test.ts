import { expect, test } from "vitest";
import { smoothed } from "./smoothing";

test("a median removes a spike and keeps a step", () => {
  expect(smoothed([1, 1, 9, 1, 1, 5, 5, 5], "median", 1)).toEqual([1, 1, 1, 1, 1, 5, 5, 5]);
});

test("a Gaussian spreads a spike evenly and keeps its area", () => {
  const result = smoothed([0, 0, 0, 0, 6, 0, 0, 0, 0], "gaussian", 2);
  expect(result).toEqual(result.toReversed());
  expect(result[4]).toBeLessThan(3);
  expect(result.reduce((sum, each) => sum + each)).toBeCloseTo(6);
});
