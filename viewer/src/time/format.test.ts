import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { scene } from "./arbitraries";
import { formatDuration, formatExact, formatScale, formatTime, formatValue } from "./format";
import { ticksFor } from "./ticks";
import { units } from "./units";
import { shareOf } from "./viewport";

function parseTime(text: string): bigint {
  const [, whole = "", decimals = "", unit = "ns"] =
    /^(-?\d+)\.?([\d ]*?) ?([^\d ]+)?$/.exec(text.replaceAll(",", "")) ?? [];
  const digits = 3 * ["ns", "µs", "ms", "s"].indexOf(unit);
  return BigInt(whole + decimals.replaceAll(" ", "").padEnd(digits, "0"));
}

test("times read naturally", () => {
  expect(formatExact(95_990_600n)).toBe("95.990 600 ms");
  expect([599e9, 900e9, 9000e9].map(formatDuration)).toEqual(["599 s", "15 min", "2.5 h"]);
  expect(formatTime(1_250_300_001n)).toBe("1.250 300 001 s");
  expect([0n, 40n, 1500n, -2_000_000n].map(formatExact)).toEqual([
    "0 ns",
    "40 ns",
    "1.5 µs",
    "-2 ms",
  ]);
  expect([0.25, 12_345_678, 999_999].map(formatDuration)).toEqual(["0.25 ns", "12.35 ms", "1 ms"]);
});

test("values read naturally", () => {
  expect(formatValue(-1234567, "bytes")).toBe("-1,234,567 bytes");
  expect(formatScale(221_345_678, "bytes")).toBe("221.3M bytes");
  expect([0, 0.5, 1e30].map((value) => formatScale(value, null))).toEqual([
    "0",
    "0.5",
    "1.000e+30",
  ]);
});

test("an exact time loses no digit", () => {
  fc.assert(
    fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n), fc.bigInt(0n, 18n), (ns, dropped) => {
      const value = ns / 10n ** dropped;
      expect(parseTime(formatExact(value))).toBe(value);
    }),
  );
});

test("each tick stands exactly where its label says, with room for the label", () => {
  fc.assert(
    fc.property(scene, ({ trace, view }) => {
      const ticks = ticksFor(view, trace.start, 1200);
      expect(ticks.length).toBeGreaterThan(0);
      ticks.forEach(({ x, label }, index) => {
        expect(shareOf(view, trace.start + parseTime(label)) * 1200).toBe(x);
        expect((ticks[index + 1]?.x ?? Infinity) - x).toBeGreaterThan(label.length * 6.5);
      });
    }),
  );
});

test("a fast clock has ticks within a nanosecond, in time or in cycles", () => {
  const before = units.value;
  onTestFinished(() => void (units.value = before));
  const view = { origin: 1007n, fraction: 0.25, span: 2 };
  const cycle = { length: 0.4, zero: -1 };
  const shown = () => ticksFor(view, 1000n, 400).filter(({ x }) => x >= 0 && x < 400);

  units.value = { name: "auto", cycle, fine: true };
  expect(shown()[0]).toEqual({ x: 50, label: "7.5 ns" });
  expect([formatExact(0.4), formatTime(7n, 0.25)]).toEqual(["0.4 ns", "7.250 ns"]);

  units.value = { name: "cycles", cycle, fine: true };
  expect(shown().map(({ label }) => label)).toEqual(["21", "22", "23", "24", "25"]);
  expect(shown()[0]?.x).toBeCloseTo(30);
  expect([formatExact(0.4), formatDuration(1.2), formatTime(7n, 0.4)]).toEqual([
    "1 cycle",
    "3 cycles",
    "cycle 21",
  ]);
});
