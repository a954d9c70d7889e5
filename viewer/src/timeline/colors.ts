import type { Label } from "../data/tile";
import { preference, type Theme } from "../state/preferences";

/**
 * Chosen to lie as far apart as calm colours can, for normal vision and for each of the three
 * kinds of dichromacy at once. So they differ in lightness as well as in hue.
 */
export const PALETTES: Record<Theme, number[]> = {
  light: [
    0x77d6c4, 0x8ff0e8, 0x72beda, 0xa8d9fc, 0x979edd, 0xc1bbff, 0xd2a0b9, 0xfcb1b1, 0xc79a60,
    0xdfc787, 0xa8bc81, 0xc8e8a2, 0x6eb497,
  ],
  dark: [
    0x296959, 0x165160, 0x157ea0, 0x575ea3, 0x453a76, 0x71427d, 0x782f48, 0x9b537e, 0x914844,
    0x806708, 0x5e3c19, 0x567e4f, 0x4d5c12,
  ],
};

/** Whether spans have the colours that their trace asks for, which may be hard to tell apart. */
export const ownColors = preference("own-colors", true);

/** For the lines of a chart. They differ in lightness too, and so with any colour vision. */
const SERIES: Record<Theme, string[]> = {
  light: ["#2b66d0", "#d9730d", "#0d8a72", "#b8519c", "#4aa8de", "#6b5a12"],
  dark: ["#79a8f7", "#f0a04b", "#3fbf9f", "#e08cc8", "#b5e2fb", "#d9cf6a"],
};

export const seriesColor = (index: number, theme: Theme) =>
  SERIES[theme][index % SERIES[theme].length] as string;

const CSS_COLORS = [
  "canvas",
  "surface",
  "line",
  "border",
  "grid",
  "text",
  "muted",
  "accent",
  "danger",
  "flow",
  "marker",
  "font",
] as const;

export type Colors = Record<(typeof CSS_COLORS)[number], string> & { theme: Theme };

const cache = new Map<Theme, Colors>();

/** The stylesheet's colours, for canvases. `theme` must be the one that the page shows. */
export function colorsOf(theme: Theme): Colors {
  let colors = cache.get(theme);
  if (!colors) {
    const style = getComputedStyle(document.documentElement);
    const named = CSS_COLORS.map((name) => [name, style.getPropertyValue(`--${name}`)]);
    colors = { ...Object.fromEntries(named), theme } as Colors;
    cache.set(theme, colors);
  }
  return colors;
}

/** FNV-1a, over no more of a name than it takes to tell names apart. */
export function hash(name: string): number {
  let value = 0x811c9dc5;
  for (let i = 0; i < Math.min(name.length, 200); i++) {
    value = Math.imul(value ^ name.charCodeAt(i), 0x01000193);
  }
  return value >>> 0;
}

const hashes = new WeakMap<Label, number>();
/** The trace's own colours of the names drawn so far, so that panels can match the timeline. */
const coloured = new Map<string, number>();
const MOST_COLOURED = 20_000;

/** Moves a colour that would vanish into the backdrop just far enough from it. */
function offBackdrop(rgb: number, theme: Theme): number {
  const channels = [rgb >> 16, (rgb >> 8) & 0xff, rgb & 0xff];
  if (theme === "light") return Math.min(...channels) > 0xe8 ? rgb - 0x202020 : rgb;
  return Math.max(...channels) < 0x30 ? rgb + 0x303030 : rgb;
}

/** A label's RGB. Its own alpha is ignored: a span is never allowed to be invisible. */
export function rgbOf(label: Label, theme: Theme): number {
  let value = hashes.get(label);
  if (value === undefined) {
    hashes.set(label, (value = hash(label.name)));
    if (label.argb && coloured.size < MOST_COLOURED) coloured.set(label.name, label.argb);
  }
  if (label.argb && ownColors.peek()) return offBackdrop(label.argb & 0xffffff, theme);
  return PALETTES[theme][value % PALETTES[theme].length] as number;
}

export const cssColor = (rgb: number) => `#${rgb.toString(16).padStart(6, "0")}`;

export const rgbOfName = (name: string, theme: Theme) =>
  rgbOf({ name, argb: coloured.get(name) ?? null }, theme);

export const colorOfName = (name: string, theme: Theme) => cssColor(rgbOfName(name, theme));

/** Near-black or white, whichever reads better on `rgb`. */
export function inkOn(rgb: number): string {
  const linear = (shift: number) => (((rgb >> shift) & 0xff) / 255) ** 2.2;
  const luminance = 0.2126 * linear(16) + 0.7152 * linear(8) + 0.0722 * linear(0);
  return luminance > 0.2 ? "#14171c" : "#ffffff";
}
