import { setMarker } from "../state/actions";
import type { Point, State } from "../state/state";
import { formatExact } from "../time/format";
import { clamp } from "../time/viewport";
import { colorsOf } from "./colors";
import type { Gesture } from "./drag";
import { momentAt } from "./hit";
import { drawArea, markersOf } from "./overlay";
import { fillSharp, type Painter, type Sheet } from "./surface";
import { drawTag, setFont, TAG_HEIGHT, tagWidth } from "./text";

const FLAG_REACH = 9;

interface Tag {
  text: string;
  x: number;
  plate: string;
}

/** The area's length, each marker's letter, and the time between the markers if there is room. */
function tagsOf(sheet: Sheet, state: State): Tag[] {
  const colors = colorsOf(state.theme.value);
  const width = state.width.value;
  const tags: Tag[] = [];
  const between = (text: string, left: number, right: number, plate: string) => {
    const across = tagWidth(sheet, text);
    const middle = (clamp(left, 0, width) + clamp(right, 0, width)) / 2;
    let x = clamp(middle - across / 2, 0, width - across);
    for (const other of left === right ? [] : tags) {
      const otherEnd = other.x + tagWidth(sheet, other.text);
      if (x < otherEnd && x + across > other.x) x = otherEnd + 2;
    }
    if (right >= 0 && left <= width) tags.push({ text, x, plate });
  };
  const area = drawArea(sheet, state, [{ y: 0, height: sheet.height }]);
  if (area) between(formatExact(area.length), area.left, area.right, colors.accent);
  const markers = markersOf(state);
  const gap = state.markerGap.value;
  if (gap !== null) {
    const [left = 0, right = 0] = markers
      .map(({ x }) => clamp(x, -9, width + 9))
      .sort((a, b) => a - b);
    const text = formatExact(gap < 0 ? -gap : gap);
    sheet.ctx.fillStyle = colors.marker;
    fillSharp(sheet, left, sheet.height - 2, right - left, 2);
    if (right - left > tagWidth(sheet, text) + 24) between(text, left, right, colors.marker);
  }
  for (const { which, x } of markers) between(which.toUpperCase(), x, x, colors.marker);
  return tags;
}

/** Times from the start of the trace, with the selected area and the markers. */
export function axisPainter(state: State): Painter {
  return {
    draw(sheet) {
      const { ctx, height } = sheet;
      const colors = colorsOf(state.theme.value);
      setFont(sheet, colors);
      const tags = tagsOf(sheet, state);
      ctx.fillStyle = colors.muted;
      for (const { x, label } of state.ticks.value) {
        const labelEnd = x + tagWidth(sheet, label);
        ctx.globalAlpha = 0.45;
        fillSharp(sheet, x, 6, 1, height);
        ctx.globalAlpha = 1;
        const underTag = tags.some(
          (tag) => labelEnd > tag.x && x < tag.x + tagWidth(sheet, tag.text),
        );
        if (x >= 0 && labelEnd <= sheet.width && !underTag) ctx.fillText(label, x + 5, height - 8);
      }
      for (const { text, x, plate } of tags) {
        drawTag(sheet, text, { x, y: (height - TAG_HEIGHT) / 2 }, { ink: colors.canvas, plate });
      }
    },
  };
}

/** Moves the marker whose flag was pressed, if one was. */
export function markerGesture(state: State, start: Point): Gesture | null {
  const held = markersOf(state).findLast(({ x }) => Math.abs(x - start.x) <= FLAG_REACH);
  return held ? { move: ({ x }) => setMarker(state, held.which, momentAt(state, x)) } : null;
}
