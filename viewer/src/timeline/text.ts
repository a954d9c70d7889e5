import type { Colors } from "./colors";
import { fillSharp, type Sheet } from "./surface";

const ELLIPSIS = "…";
const widths = new Map<string, number>();

/** Sets the one font that canvases use, which is why character widths can be kept. */
export function setFont({ ctx }: Sheet, colors: Colors): void {
  ctx.font = `11px ${colors.font}`;
  // No ligatures: they would turn the "->" or "0x0" in a name into other signs.
  ctx.textRendering = "optimizeSpeed";
}

function widthOf(ctx: CanvasRenderingContext2D, character: string): number {
  let width = widths.get(character);
  if (width === undefined) widths.set(character, (width = ctx.measureText(character).width));
  return width;
}

/** As much of `text` as fits in `room`. The cost follows the room, however long the text is. */
export function fitText(ctx: CanvasRenderingContext2D, text: string, room: number) {
  const roomBeforeEllipsis = room - widthOf(ctx, ELLIPSIS);
  let width = 0;
  let kept = 0;
  for (const character of text) {
    width += widthOf(ctx, character);
    if (width > room) return { text: kept < 2 ? "" : text.slice(0, kept) + ELLIPSIS, width: room };
    if (width <= roomBeforeEllipsis) kept += character.length;
  }
  return { text, width };
}

export const TAG_HEIGHT = 14;

export const tagWidth = ({ ctx }: Sheet, text: string) => fitText(ctx, text, Infinity).width + 8;

/** Text on a plate, for where it lies over a drawing. */
export function drawTag(
  sheet: Sheet,
  text: string,
  at: { x: number; y: number },
  style: { ink: string; plate: string; opacity?: number },
): void {
  const { ctx } = sheet;
  ctx.fillStyle = style.plate;
  ctx.globalAlpha = style.opacity ?? 1;
  fillSharp(sheet, at.x, at.y, tagWidth(sheet, text), TAG_HEIGHT);
  ctx.globalAlpha = 1;
  ctx.fillStyle = style.ink;
  ctx.fillText(text, at.x + 4, at.y + 11);
}
