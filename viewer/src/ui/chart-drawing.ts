/** Scales, axes and marks of the panels' charts. */
import { formatScale } from "../time/format";
import { type Colors, seriesColor } from "../timeline/colors";
import { fillSharp, type Sheet } from "../timeline/surface";
import { drawTag, TAG_HEIGHT, tagWidth } from "../timeline/text";

export interface Series {
  name: string;
  /** A bar runs from its `x` to its `xEnd`, or else to the next `x`. A band runs from `low` to `y`. */
  kind: "line" | "steps" | "points" | "bars" | "band";
  x: ArrayLike<number>;
  y: ArrayLike<number>;
  xEnd?: ArrayLike<number>;
  low?: ArrayLike<number>;
  color?: string;
  /** Of a point, in pixels. */
  size?: number;
}

export interface ChartAxis {
  title?: string;
  format?: (value: number) => string;
  log?: boolean;
  min?: number;
  max?: number;
}

/** A dashed line across the chart, such as a budget or a median. */
export interface Rule {
  axis: "x" | "y";
  value: number;
  label: string;
}

export interface ChartSpec {
  series: Series[];
  x?: ChartAxis;
  y?: ChartAxis;
  rules?: Rule[];
}

const MARGIN = { left: 68, right: 16, top: 20, bottom: 24 };
const Y_TICK_SPACING = 28;
const LABEL_CHARACTER = 6.3;

export const formatOn = (axis: ChartAxis | undefined, value: number) =>
  axis?.format?.(value) ?? formatScale(value, null);

function scaleOf(axis: ChartAxis, lists: ArrayLike<number>[], from: number, to: number) {
  const warp = axis.log ? Math.log10 : (value: number) => value;
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (let index = 0; index < list.length; index++) {
      const value = warp(list[index] as number);
      if (isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  if (axis.min !== undefined) low = warp(axis.min);
  if (axis.max !== undefined) high = warp(axis.max);
  if (!isFinite(low) || !isFinite(high)) [low, high] = [0, 1];
  if (high <= low) [low, high] = [low - Math.abs(low) / 2, low + (Math.abs(low) / 2 || 1)];
  return {
    at: (value: number) =>
      from + ((Math.max(warp(value), low - (high - low)) - low) / (high - low)) * (to - from),
    ticks(spacing: number): number[] {
      const least = ((high - low) * spacing) / Math.max(Math.abs(to - from), 1);
      const power = 10 ** Math.floor(Math.log10(least));
      const round = ([1, 2, 5].find((each) => each * power >= least) ?? 10) * power;
      const step = axis.log && high - low >= 1.5 ? Math.ceil(round) : round;
      const first = Math.ceil(low / step);
      const count = Math.min(Math.floor(high / step) - first + 1, 100);
      const steps = Array.from({ length: count }, (_, index) => (first + index) * step);
      return axis.log ? steps.map((each) => Number((10 ** each).toPrecision(3))) : steps;
    },
  };
}

export function scalesOf(
  { series, x = {}, y = {}, rules = [] }: ChartSpec,
  size: { width: number; height: number },
) {
  const ruled = (axis: string) => rules.filter((rule) => rule.axis === axis).map((r) => r.value);
  const floor = series.some(({ kind }) => kind === "bars") ? [y.log ? 0.5 : 0] : [];
  const xs = series.flatMap((each) => [each.x, each.xEnd ?? []]);
  const ys = series.flatMap((each) => [each.y, each.low ?? []]);
  const upright = scaleOf(y, [...ys, ruled("y"), floor], size.height - MARGIN.bottom, MARGIN.top);
  const labels = upright.ticks(Y_TICK_SPACING).map((value) => formatOn(y, value).length);
  const left = Math.max(MARGIN.left, LABEL_CHARACTER * Math.max(0, ...labels) + 10);
  return { left, x: scaleOf(x, [...xs, ruled("x")], left, size.width - MARGIN.right), y: upright };
}

export type Scales = ReturnType<typeof scalesOf>;

/** The pixels that a point takes along the x axis. */
export function extentOf(series: Series, index: number, scales: Scales): [number, number] {
  const left = scales.x.at(series.x[index] as number);
  const end = series.kind === "bars" ? (series.xEnd?.[index] ?? series.x[index + 1]) : undefined;
  return [left, end === undefined ? left : scales.x.at(end)];
}

function drawSeries(sheet: Sheet, series: Series, scales: Scales): void {
  const { ctx } = sheet;
  const { kind, x, y, size = 3 } = series;
  const base = sheet.height - MARGIN.bottom;
  ctx.globalAlpha = { band: 0.3, points: 0.6, bars: 0.8, line: 1, steps: 1 }[kind];
  ctx.beginPath();
  let previous = NaN;
  for (let index = 0; index < x.length; index++) {
    const [left, right] = extentOf(series, index, scales);
    const top = scales.y.at(y[index] as number);
    if (Number.isNaN(top)) {
      // A gap in the line.
    } else if (kind === "points") {
      ctx.fillRect(left - size / 2, top - size / 2, size, size);
    } else if (kind === "bars") {
      const width = right - left > 3 ? right - left - 1 : Math.max(right - left, 1);
      if (y[index] !== 0) fillSharp(sheet, left, top, width, Math.max(base - top, 1));
    } else if (kind === "band") {
      const width = Math.max(scales.x.at(x[index + 1] ?? NaN) - left || 1, 1);
      ctx.rect(left, top, width, Math.max(scales.y.at(series.low?.[index] ?? 0) - top, 1));
    } else if (Number.isNaN(previous)) {
      ctx.moveTo(left - 1, top);
      ctx.lineTo(left, top);
    } else {
      if (kind === "steps") ctx.lineTo(left, previous);
      ctx.lineTo(left, top);
    }
    previous = top;
  }
  if (kind === "band") ctx.fill();
  else ctx.stroke();
}

export function drawChart(sheet: Sheet, spec: ChartSpec, scales: Scales, colors: Colors): void {
  const { ctx, width, height } = sheet;
  const [left, right, bottom] = [scales.left, width - MARGIN.right, height - MARGIN.bottom];
  const write = (text: string, x: number, y: number, align: CanvasTextAlign) => {
    ctx.fillStyle = colors.muted;
    ctx.textAlign = align;
    ctx.fillText(text, x, y);
    ctx.textAlign = "left";
  };
  for (const value of scales.y.ticks(Y_TICK_SPACING)) {
    ctx.fillStyle = colors.line;
    fillSharp(sheet, left, scales.y.at(value), right - left, 1);
    write(formatOn(spec.y, value), left - 7, scales.y.at(value) + 4, "right");
  }
  const titleStart = right - (spec.x?.title ? tagWidth(sheet, spec.x.title) : 0);
  for (const value of scales.x.ticks(90)) {
    const [at, label] = [scales.x.at(value), formatOn(spec.x, value)];
    ctx.fillStyle = colors.border;
    fillSharp(sheet, at, bottom, 1, 4);
    if (at + tagWidth(sheet, label) / 2 < titleStart) write(label, at, height - 8, "center");
  }
  ctx.fillStyle = colors.border;
  fillSharp(sheet, left, bottom, right - left, 1);
  write(spec.x?.title ?? "", right, height - 8, "right");
  write(spec.y?.title ?? "", left, 12, "left");

  ctx.save();
  ctx.beginPath();
  ctx.rect(left - 2, MARGIN.top - 3, right - left + 4, bottom - MARGIN.top + 5);
  ctx.clip();
  ctx.lineWidth = 1.5;
  ctx.lineJoin = "round";
  spec.series.forEach((series, index) => {
    ctx.fillStyle = ctx.strokeStyle = series.color ?? seriesColor(index, colors.theme);
    drawSeries(sheet, series, scales);
  });
  ctx.restore();

  ctx.strokeStyle = colors.flow;
  ctx.setLineDash([4, 3]);
  spec.rules?.forEach(({ axis, value, label }, index) => {
    const at = Math.round(scales[axis].at(value)) + 0.5;
    const furthest = right - tagWidth(sheet, label);
    ctx.beginPath();
    ctx.moveTo(axis === "x" ? at : left, axis === "x" ? MARGIN.top : at);
    ctx.lineTo(axis === "x" ? at : right, axis === "x" ? bottom : at);
    ctx.stroke();
    const corner =
      axis === "x"
        ? { x: Math.min(at + 2, furthest), y: MARGIN.top + index * TAG_HEIGHT }
        : { x: furthest, y: at - TAG_HEIGHT - 1 };
    drawTag(sheet, label, corner, { ink: colors.flow, plate: colors.canvas, opacity: 0.8 });
  });
}
