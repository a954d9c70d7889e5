import type { Label } from "../data/tile";
import type { Theme } from "../state/preferences";

/** Seventeen hues of nearly equal lightness, so that no name shouts and one ink suits them all. */
const PALETTES: Record<Theme, number[]> = {
  light: [
    0x94bef3, 0xeeb889, 0x79c3a3, 0xc8ade8, 0xd6c481, 0x6ac0d4, 0xeda4a8, 0xacd198, 0xa6abe9,
    0xeca88e, 0x7cd7d1, 0xd79bc3, 0xdab479, 0x8acef5, 0x88c194, 0xd6a8dc, 0xc2cb89,
  ],
  dark: [
    0x486e9e, 0x956436, 0x2a7659, 0x785e95, 0x806f2d, 0x097285, 0x98565b, 0x597c46, 0x5c6098,
    0x965a42, 0x19807b, 0x875176, 0x88652a, 0x35789c, 0x3e744b, 0x845a8a, 0x6e7636,
  ],
};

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

/** Moves a colour that would vanish into the backdrop just far enough from it. */
function offBackdrop(rgb: number, theme: Theme): number {
  const channels = [rgb >> 16, (rgb >> 8) & 0xff, rgb & 0xff];
  if (theme === "light") return Math.min(...channels) > 0xe8 ? rgb - 0x202020 : rgb;
  return Math.max(...channels) < 0x30 ? rgb + 0x303030 : rgb;
}

/** A label's RGB. Its own alpha is ignored: a span is never allowed to be invisible. */
export function rgbOf(label: Label, theme: Theme): number {
  if (label.argb) return offBackdrop(label.argb & 0xffffff, theme);
  let value = hashes.get(label);
  if (value === undefined) hashes.set(label, (value = hash(label.name)));
  return PALETTES[theme][value % PALETTES[theme].length] as number;
}

export const cssColor = (rgb: number) => `#${rgb.toString(16).padStart(6, "0")}`;

export const colorOfName = (name: string, theme: Theme) =>
  cssColor(rgbOf({ name, argb: null }, theme));

/** Near-black or white, whichever reads better on `rgb`. */
export function inkOn(rgb: number): string {
  const linear = (shift: number) => (((rgb >> shift) & 0xff) / 255) ** 2.2;
  const luminance = 0.2126 * linear(16) + 0.7152 * linear(8) + 0.0722 * linear(0);
  return luminance > 0.2 ? "#14171c" : "#ffffff";
}
