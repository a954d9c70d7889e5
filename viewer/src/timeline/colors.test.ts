import fc from "fast-check";
import { expect, test } from "vitest";
import { inkOn, rgbOf } from "./colors";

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
