import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import {
  Chart,
  clamp,
  type Column,
  formatCount,
  formatDuration,
  formatScale,
  formatTime,
  formatValue,
  goToItem,
  goToTrack,
  Notice,
  plural,
  type Series,
  seriesColor,
  pointOut,
  type State,
  Table,
  useViewer,
} from "../../kit";
import { smoothed, type Smoothing } from "./smoothing";

/** Over time, a point may be the mean of many. Against a duration, it is one call. */
interface Sample {
  ts: bigint;
  value: number;
  min?: number;
  max?: number;
  id?: number;
  dur?: bigint;
}

export interface Reply {
  track: number | null;
  span: string | null;
  count: number;
  points: Sample[];
  /** The power of the value that the duration grows with, and how much of it that explains. */
  fit: { power: number; explained: number } | null;
}

interface Props {
  reply: Reply;
  title: string;
  unit: string | null;
  smoothing: Smoothing;
  reach: number;
}

/** A fit that explains less of the variation than this would only mislead. */
const LEAST_EXPLAINED = 0.5;

function useHeights({ reply, smoothing, reach }: Props) {
  return useMemo(() => {
    const raw = reply.points.map(({ value, dur }) => (dur === undefined ? value : Number(dur)));
    return { raw, smooth: smoothed(raw, smoothing, clamp(Math.round(reach), 1, 100)) };
  }, [reply, smoothing, reach]);
}

function goTo(state: State, { track }: Reply, point: Sample | undefined): void {
  if (!point) return;
  if (point.id !== undefined) return goToItem(state, point.id);
  if (track !== null) goToTrack(state, track);
  pointOut(state, point.ts);
}

function captionOf({ span, count, points, fit }: Reply): string {
  const thinned = count > points.length;
  if (span === null) {
    const merged = thinned ? `, as ${formatCount(points.length)} means with their range` : "";
    return plural(count, "value") + merged;
  }
  const shown = `${thinned ? `${formatCount(points.length)} of ` : ""}${plural(count, "call")}`;
  return fit && fit.explained >= LEAST_EXPLAINED
    ? `${shown}: the duration grows as the value to the power ${fit.power.toFixed(2)}`
    : shown;
}

export function ValueChart(props: Props) {
  const { state } = useViewer();
  const { reply, title, unit, smoothing } = props;
  const { points, span } = reply;
  const { raw, smooth } = useHeights(props);
  if (points.length === 0) {
    return (
      <Notice title="No values here">
        {span === null
          ? "None was recorded in the selected time."
          : "No selected call has this value."}{" "}
        Widen the selection, or choose another.
      </Notice>
    );
  }
  const start = state.trace.value.start;
  const x = points.map(({ ts, value }) => (span === null ? Number(ts - start) : value));
  const color = seriesColor(0, state.theme.value);
  const series: Series[] = [
    { name: title, kind: span === null ? "steps" : "points", x, y: raw, color },
  ];
  if (span === null && reply.count > points.length) {
    const [low, y] = [points.map(({ min = NaN }) => min), points.map(({ max = NaN }) => max)];
    series.push({ name: title, kind: "band", x, y, low, color });
  }
  if (smoothing !== "none") {
    series.push({
      name: "Smoothed",
      kind: "line",
      x,
      y: smooth,
      color: seriesColor(1, state.theme.value),
    });
  }
  const valueAxis = { format: (value: number) => formatScale(value, unit) };
  const fineEnough = ((x.at(-1) ?? 0) - (x[0] ?? 0)) / 50;
  const timeAxis = { format: (ns: number) => formatTime(BigInt(Math.round(ns)), 0, fineEnough) };
  const caption = captionOf(reply);
  return (
    <Chart
      label={`${title}: ${caption}`}
      series={series}
      x={span === null ? timeAxis : { ...valueAxis, title }}
      y={
        span === null
          ? { ...valueAxis, title: caption }
          : { format: formatDuration, title: caption, min: 0 }
      }
      onPick={(index) => goTo(state, reply, points[index])}
      describe={(index) => {
        const { ts = start, value = NaN, dur } = points[index] ?? {};
        const lines = [formatValue(+value.toPrecision(12), unit), `at ${formatTime(ts - start)}`];
        return {
          title: dur === undefined ? title : `${span ?? ""}: ${formatDuration(dur)}`,
          lines,
        };
      }}
    />
  );
}

export function ValueTable(props: Props & { children: ComponentChildren }) {
  const { state } = useViewer();
  const { reply, smoothing } = props;
  const { smooth } = useHeights(props);
  const rows = useMemo(
    () => reply.points.map((point, index) => ({ ...point, smooth: smooth[index] ?? null })),
    [smooth],
  );
  const byDuration = reply.span !== null;
  const merged = !byDuration && reply.count > rows.length;
  const columns: (Column<(typeof rows)[number]> | false)[] = [
    { id: "ts", title: "Time", kind: "time", value: (row) => row.ts },
    { id: "value", title: merged ? "Mean" : "Value", kind: "number", value: (row) => row.value },
    merged && { id: "min", title: "Least", kind: "number", value: (row) => row.min ?? null },
    merged && { id: "max", title: "Greatest", kind: "number", value: (row) => row.max ?? null },
    byDuration && {
      id: "dur",
      title: "Duration",
      kind: "duration",
      value: (row) => row.dur ?? null,
    },
    smoothing !== "none" && {
      id: "smooth",
      title: "Smoothed",
      kind: byDuration ? "duration" : "number",
      value: (row) => row.smooth,
    },
  ];
  return (
    <Table
      id="values"
      label={props.title}
      columns={columns.filter((column) => column !== false)}
      rows={rows}
      onActivate={(row) => goTo(state, reply, row)}
    >
      {props.children}
      {reply.count > rows.length && <span class="badge">from {formatCount(reply.count)}</span>}
    </Table>
  );
}
