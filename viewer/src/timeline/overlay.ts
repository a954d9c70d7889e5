/** What lies over the tracks: arrows, the selection, the hovered mark the area and the markers. */
import type { Item, Place } from "../data/types";
import { endOf } from "../state/actions";
import type { Box } from "../state/feature";
import { rowOf } from "../state/layout";
import type { State } from "../state/state";
import { clamp, shareOf } from "../time/viewport";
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

function drawOutline(sheet: Sheet, frame: Frame, state: State, place: Place | Item): void {
  const row = rowOf(state.layout.value, place);
  if (!row) return;
  const y = frame.screenY(row.top);
  if (row.top >= state.fixedHeight.value && y < state.fixedHeight.value) return;
  const { fraction = 0, length = null } = ("fine" in place && place.fine) || {};
  const left = frame.xOf(place.ts) + fraction * frame.scale;
  const end = endOf(place);
  const right = length ? left + length * frame.scale : end === null ? Infinity : frame.xOf(end);
  const least = place.layer === "events" ? INSTANT_OUTLINE : MIN_OUTLINE;
  sheet.ctx.strokeStyle = colorsOf(state.theme.value).text;
  sheet.ctx.lineWidth = 2;
  outline(sheet, left, right, y, row.height, least);
}

function drawSelection(sheet: Sheet, frame: Frame, state: State): void {
  const item = state.selected.value;
  sheet.ctx.lineWidth = 1.5;
  if (item) drawFlows(sheet, frame, state, item.flows, colorsOf(state.theme.value).flow);
  const others = state.features.value.flatMap((feature) => feature.outlined?.() ?? []);
  for (const place of item ? [item, ...others] : others) drawOutline(sheet, frame, state, place);
}

const xOf = (state: State, ts: bigint, fraction = 0) =>
  (shareOf(state.view.value, ts) + fraction / state.view.value.span) * state.width.value;

/** Shades the area in those boxes, with solid edges if it is strict. Returns its edges. */
export function drawArea(sheet: Sheet, state: State, boxes: Box[]) {
  const area = state.area.value;
  if (!area) return null;
  const { ctx } = sheet;
  const edge = (ts: bigint) => clamp(xOf(state, ts), -2, state.width.value + 2);
  const [left, right] = [edge(area.start), edge(area.end)];
  ctx.save();
  ctx.fillStyle = ctx.strokeStyle = colorsOf(state.theme.value).accent;
  ctx.setLineDash(area.strict ? [] : [4, 3]);
  ctx.beginPath();
  ctx.globalAlpha = 0.13;
  for (const { y, height } of boxes) {
    fillSharp(sheet, left, y, right - left, height);
    for (const x of [left, right]) {
      ctx.moveTo(Math.round(x) + 0.5, y);
      ctx.lineTo(Math.round(x) + 0.5, y + height);
    }
  }
  ctx.globalAlpha = 1;
  ctx.stroke();
  ctx.restore();
  return { left, right, length: area.end - area.start };
}

function areaBoxes(frame: Frame, state: State): Box[] {
  const chosen = state.areaTracks.value;
  if (!chosen) return [{ y: 0, height: frame.height }];
  const fixed = state.fixedHeight.value;
  return frame.entries
    .filter(({ node }) => chosen.has(node.id))
    .map(({ top, height }) => {
      const covered = top < fixed ? 0 : Math.max(0, fixed - frame.screenY(top));
      return { y: frame.screenY(top) + covered, height: height - covered };
    });
}

/** The markers that are set, each with its place on the canvas. */
export function markersOf(state: State) {
  return (["a", "b"] as const).flatMap((which) => {
    const marker = state.markers[which].value;
    return marker ? { which, x: xOf(state, marker.ts, marker.fraction) } : [];
  });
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
      drawArea(sheet, state, areaBoxes(frame, state));
      sheet.ctx.fillStyle = colorsOf(state.theme.value).marker;
      for (const { x } of markersOf(state)) fillSharp(sheet, x, 0, 1, sheet.height);
      for (const feature of state.features.value) {
        isolated(sheet, () => feature.overlay?.(sheet, frame));
      }
      drawHover(sheet, frame, state);
      drawSelection(sheet, frame, state);
    },
  };
}
