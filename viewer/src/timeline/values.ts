/** Draws a counter: a step line, over a band from each bucket's minimum to its maximum. */
import type { Layer } from "../data/types";
import type { Lane } from "../state/layout";
import { formatScale } from "../time/format";
import { clamp } from "../time/viewport";
import { type Colors, hash, seriesColor } from "./colors";
import type { Frame, Slice } from "./frame";
import type { Sheet } from "./surface";
import { drawTag, TAG_HEIGHT, tagWidth } from "./text";

/** Starts at zero, unless that would flatten a counter that stays far from it. */
function scaleOf(layer: Layer): { low: number; high: number } {
  const [min, max] = [layer.min ?? 0, layer.max ?? 0];
  if (min === max) return { low: Math.min(min, 0), high: max === 0 ? 1 : Math.max(max, 0) };
  return { low: min > 0 && min < max / 2 ? 0 : min, high: max };
}

export function valueToY(frame: Frame, lane: Lane): (value: number) => number {
  const { low, high } = scaleOf(lane.layer);
  const bottom = frame.yOf(lane, 1) - 1;
  return (value) => bottom - clamp((value - low) / (high - low), 0, 1) * (lane.rowHeight - 3);
}

function drawSlice(
  sheet: Sheet,
  frame: Frame,
  { tile, x, left, right }: Slice,
  yOf: (value: number) => number,
  pen: { color: string; base: number; endX: number },
): void {
  const { ctx, ratio } = sheet;
  const snap = (at: number) => Math.round(at * ratio) / ratio;
  const from = snap(Math.max(left, 0));
  const to = snap(Math.min(right, frame.width, pen.endX + 1));
  const xAt = (time: number) => snap(x + time * frame.scale);
  const [area, bands, line] = [new Path2D(), new Path2D(), new Path2D()];
  let previous = NaN;
  for (let record = 0; record < tile.length; record++) {
    const start = xAt(tile.start(record));
    const until = Math.min(record + 1 < tile.length ? xAt(tile.start(record + 1)) : to, to);
    const y = snap(yOf(tile.last(record)));
    if (start > to) break;
    const since = Math.max(start, from);
    if (until > since && !Number.isNaN(y)) {
      area.rect(since, y, until - since, pen.base - y);
      line.rect(since, y - 0.5, until - since, 1);
    }
    if (start >= from) {
      // The riser reaches the bucket's extremes, so a spike shows at any zoom.
      const reached = [yOf(tile.max(record)), yOf(tile.min(record)), previous].filter(isFinite);
      const [top, bottom] = [Math.min(...reached), Math.max(...reached)];
      const across = Math.max(1, xAt(tile.end(record)) - start);
      (tile.count(record) > 1 ? bands : line).rect(start, top - 0.5, across, bottom - top + 1);
    }
    previous = y;
  }
  ctx.fillStyle = pen.color;
  ctx.globalAlpha = 0.24;
  ctx.fill(area);
  ctx.globalAlpha = 0.6;
  ctx.fill(bands);
  ctx.globalAlpha = 1;
  ctx.fill(line);
}

export function drawValues(sheet: Sheet, frame: Frame, lane: Lane, colors: Colors, end: bigint) {
  const { layer, track } = lane;
  const yOf = valueToY(frame, lane);
  const name = track.name ?? layer.name;
  const pen = {
    color: seriesColor(hash(name), colors.theme),
    base: yOf(0),
    endX: frame.xOf(end),
  };
  for (const [, slices] of frame.rows(lane)) {
    for (const slice of slices) drawSlice(sheet, frame, slice, yOf, pen);
  }

  const style = { ink: colors.muted, plate: colors.canvas, opacity: 0.7 };
  const top = frame.yOf(lane, 0) - 1;
  const highest = `max ${formatScale(layer.max ?? 0, track.unit)}`;
  drawTag(sheet, highest, { x: 0, y: top }, style);
  if (scaleOf(layer).low !== 0) {
    const y = frame.yOf(lane, 1) - TAG_HEIGHT + 1;
    drawTag(sheet, `min ${formatScale(layer.min ?? 0, track.unit)}`, { x: 0, y }, style);
  }
  if (track.layers.length > 1) {
    drawTag(sheet, layer.name, { x: tagWidth(sheet, highest), y: top }, style);
  }
}
