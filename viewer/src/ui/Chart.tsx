import { type Signal, useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { Tip } from "../state/feature";
import type { Point } from "../state/state";
import { colorsOf } from "../timeline/colors";
import { pointIn } from "../timeline/drag";
import { Canvas } from "./Canvas";
import {
  type ChartSpec,
  drawChart,
  extentOf,
  formatOn,
  type Scales,
  scalesOf,
  type Series,
} from "./chart-drawing";
import { useViewer } from "./context";
import { TipBox } from "./TipBox";

const REACH = 24;

interface Picked {
  series: Series;
  index: number;
  at: Point;
}

export interface ChartProps extends ChartSpec {
  label: string;
  /** A click on a point, or Enter. The arrow keys step through the first series. */
  onPick?: (index: number, series: Series) => void;
  describe?: (index: number, series: Series) => Tip;
}

function pick(series: Series, index: number, scales: Scales): Picked {
  const [left, right] = extentOf(series, index, scales);
  return { series, index, at: { x: (left + right) / 2, y: scales.y.at(series.y[index] ?? NaN) } };
}

function nearest(all: Series[], scales: Scales, { x, y }: Point): Picked | null {
  let found: Picked | null = null;
  let least = REACH;
  for (const series of all) {
    for (let index = 0; index < series.x.length; index++) {
      const [left, right] = extentOf(series, index, scales);
      const across = Math.max(left - x, x - right, 0);
      if (across > least) continue;
      // Only a scatter needs aiming up and down.
      const down =
        (scales.y.at(series.y[index] as number) - y) * (series.kind === "points" ? 1 : 0.05);
      const distance = Math.hypot(across, down);
      if (distance < least) [found, least] = [pick(series, index, scales), distance];
    }
  }
  return found;
}

/** Apart from the chart, so that hovering does not draw it again. */
function Hover({ picked, chart }: { picked: Signal<Picked | null>; chart: ChartProps }) {
  if (!picked.value || !chart.series.some(({ x }) => x === picked.value?.series.x)) return null;
  const { series, index, at } = picked.value;
  const tip = chart.describe?.(index, series) ?? {
    title: series.name,
    lines: [
      formatOn(chart.y, series.y[index] as number),
      `at ${formatOn(chart.x, series.x[index] as number)}`,
    ],
  };
  return (
    <>
      <span class="chart-dot" style={{ left: `${at.x}px`, top: `${at.y}px` }} />
      <TipBox tip={tip} at={at} />
    </>
  );
}

/** Fills its parent. Give it thousands of points, not millions. */
export function Chart(props: ChartProps) {
  const { state } = useViewer();
  const scales = useRef<Scales | null>(null);
  const picked = useSignal<Picked | null>(null);
  const activate = () => picked.value && props.onPick?.(picked.value.index, picked.value.series);
  const hover = (event: MouseEvent) => {
    const at = pointIn(event.currentTarget as Element, event);
    picked.value = scales.current && nearest(props.series, scales.current, at);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const series = picked.value?.series ?? props.series[0];
    if (event.key === "Enter") activate();
    if (!step || !series?.x.length || !scales.current) return;
    event.preventDefault();
    const index = ((picked.value?.index ?? -1) + step + series.x.length) % series.x.length;
    picked.value = pick(series, index, scales.current);
  };
  return (
    <div class={props.onPick ? "chart active" : "chart"}>
      <Canvas
        role="img"
        aria-label={props.label}
        tabIndex={0}
        draw={(sheet) => {
          scales.current = scalesOf(props, sheet);
          drawChart(sheet, props, scales.current, colorsOf(state.theme.value));
        }}
        onPointerMove={hover}
        onPointerLeave={() => (picked.value = null)}
        onBlur={() => (picked.value = null)}
        onClick={(event) => {
          hover(event);
          activate();
        }}
        onKeyDown={onKeyDown}
      />
      <Hover picked={picked} chart={props} />
    </div>
  );
}
