/** What lies over the tracks: arrows, the selection, the hovered mark and the measured range. */
import { endOf } from "../state/actions";
import { rowOf } from "../state/layout";
import type { State } from "../state/state";
import { clamp } from "../time/viewport";
import { colorsOf } from "./colors";
import { drawFlows } from "./flows";
import { Frame } from "./frame";
import { hitTest } from "./hit";
import { fillSharp, isolated, type Painter, type Sheet } from "./surface";
import { setFont } from "./text";
import { valueToY } from "./values";

const MIN_OUTLINE = 3;
const INSTANT_OUTLINE = 12;

function outline(sheet: Sheet, from: number, to: number, y: number, height: number, least: number) {
  const [left, right] = [from, to].map((x) => clamp(x, -20, sheet.width + 20)) as [number, number];
  const grow = Math.max(0, least - (right - left)) / 2;
  const inset = sheet.ctx.lineWidth / 2 - 1;
  const across = Math.round(right + grow) - Math.round(left - grow);
  sheet.ctx.strokeRect(
    Math.round(left - grow) + inset,
    y + inset,
    across - 2 * inset,
    height - 1 - 2 * inset,
  );
}

function drawHover(sheet: Sheet, frame: Frame, state: State): void {
  const hit = hitTest(state, state.pointer.value);
  if (!hit) return;
  const { ctx } = sheet;
  const { lane, tile, record } = hit;
  ctx.strokeStyle = ctx.fillStyle = colorsOf(state.theme.value).text;
  ctx.lineWidth = 1;
  if (lane.layer.kind === "values") {
    ctx.beginPath();
    ctx.arc(hit.right, valueToY(frame, lane)(tile.last(record)), 2.5, 0, 2 * Math.PI);
    ctx.fill();
  } else {
    const least = lane.layer.kind === "instants" ? INSTANT_OUTLINE : MIN_OUTLINE;
    outline(sheet, hit.left, hit.right, frame.yOf(lane, hit.row), lane.rowHeight, least);
  }
}

function drawSelection(sheet: Sheet, frame: Frame, state: State): void {
  const item = state.selected.value;
  if (!item) return;
  const colors = colorsOf(state.theme.value);
  sheet.ctx.lineWidth = 1.5;
  drawFlows(sheet, frame, state, item.flows, colors.flow);
  const row = rowOf(state.layout.value, item);
  if (!row) return;
  const end = endOf(item);
  const right = end === null ? Infinity : frame.xOf(end);
  const least = item.layer === "spans" ? MIN_OUTLINE : INSTANT_OUTLINE;
  sheet.ctx.strokeStyle = colors.text;
  sheet.ctx.lineWidth = 2;
  outline(sheet, frame.xOf(item.ts), right, row.top - frame.top, row.height, least);
}

/** Shades the measured range over the sheet's height, and returns its edges. */
export function drawMeasured(sheet: Sheet, state: State, xOf: (ts: bigint) => number) {
  const range = state.area.value;
  if (!range) return null;
  const { ctx, height } = sheet;
  const edge = (ts: bigint) => clamp(xOf(ts), -2, state.width.value + 2);
  const [left, right] = [edge(range.start), edge(range.end)];
  ctx.fillStyle = colorsOf(state.theme.value).accent;
  ctx.globalAlpha = 0.12;
  fillSharp(sheet, left, 0, right - left, height);
  ctx.globalAlpha = 1;
  for (const x of [left, right]) fillSharp(sheet, x, 0, 1, height);
  return { left, right, length: range.end - range.start };
}

export function overlayPainter(state: State): Painter {
  return {
    draw(sheet) {
      const frame = new Frame(state);
      setFont(sheet, colorsOf(state.theme.value));
      const inView = state.flowsInView.value;
      if (inView && !inView.truncated) {
        sheet.ctx.globalAlpha = state.selected.value ? 0.2 : 0.45;
        drawFlows(sheet, frame, state, inView.flows, colorsOf(state.theme.value).text);
        sheet.ctx.globalAlpha = 1;
      }
      drawMeasured(sheet, state, frame.xOf);
      for (const feature of state.features.value) {
        isolated(sheet, () => feature.overlay?.(sheet, frame));
      }
      drawHover(sheet, frame, state);
      drawSelection(sheet, frame, state);
    },
  };
}
