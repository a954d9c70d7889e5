import fc from "fast-check";
import { expect, test } from "vitest";
import { inkOn, PALETTES, rgbOf } from "./colors";

/** The contrast ratio of WCAG 2. */
function contrast(...colors: [number, number]): number {
  const luminances = colors.map((rgb) => {
    const linear = (shift: number) => {
      const value = ((rgb >> shift) & 0xff) / 255;
      return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
    };
    return 0.05 + 0.2126 * linear(16) + 0.7152 * linear(8) + 0.0722 * linear(0);
  });
  return Math.max(...luminances) / Math.min(...luminances);
}

const labelContrast = (rgb: number) => contrast(rgb, parseInt(inkOn(rgb).slice(1), 16));
const theme = fc.constantFrom("light" as const, "dark" as const);

test("a name is readable on its palette colour", () => {
  const property = fc.property(fc.string(), theme, (name, shown) => {
    expect(labelContrast(rgbOf({ name, argb: null }, shown))).toBeGreaterThan(4.5);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("a name is readable on any colour that a trace asks for", () => {
  const property = fc.property(fc.nat(0xffffffff), theme, (argb, shown) => {
    expect(labelContrast(rgbOf({ name: "", argb }, shown))).toBeGreaterThan(4);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("a span keeps its own colour, unless that is the backdrop's", () => {
  expect(rgbOf({ name: "", argb: 0xff336699 }, "light")).toBe(0x336699);
  expect(rgbOf({ name: "", argb: 0xffffffff }, "light")).toBe(0xdfdfdf);
  expect(rgbOf({ name: "", argb: 0xff000000 }, "dark")).toBe(0x303030);
});

/** Full protanopia, deuteranopia and tritanopia in linear RGB, after Machado and others (2009). */
const DICHROMACIES = [
  [0.152, 1.053, -0.205, 0.115, 0.786, 0.099, -0.004, -0.048, 1.052],
  [0.367, 0.861, -0.228, 0.28, 0.673, 0.047, -0.012, 0.043, 0.969],
  [1.256, -0.077, -0.179, -0.078, 0.931, 0.148, 0.005, 0.691, 0.304],
];
const TO_CONES = [0.4122, 0.5363, 0.0514, 0.2119, 0.6807, 0.1074, 0.0883, 0.2817, 0.63];
const TO_OKLAB = [0.2105, 0.7936, -0.0041, 1.978, -2.4286, 0.4506, 0.0259, 0.7828, -0.8087];

const times = (matrix: number[], vector: number[]) =>
  [0, 3, 6].map((row) => vector.reduce((sum, each, at) => sum + each * (matrix[row + at] ?? 0), 0));

test("any two palette colours are twice as far apart as can be noticed, with any dichromacy", () => {
  const noticeable = 0.02;
  for (const palette of Object.values(PALETTES)) {
    for (const vision of DICHROMACIES) {
      const seen = palette.map((rgb) => {
        const linear = [16, 8, 0].map(
          (shift) => ((((rgb >> shift) & 0xff) / 255 + 0.055) / 1.055) ** 2.4,
        );
        return times(TO_OKLAB, times(TO_CONES, times(vision, linear)).map(Math.cbrt));
      });
      const distances = seen.flatMap((a, index) =>
        seen.slice(0, index).map((b) => Math.hypot(...a.map((each, at) => each - (b[at] ?? 0)))),
      );
      expect(Math.min(...distances)).toBeGreaterThan(2 * noticeable);
    }
  }
});
