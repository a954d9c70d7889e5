/** What the route `comparison` gives, and how it reads. docs/compare.md explains the figures. */
import { formatCount, formatDuration, type State } from "../../kit";

export type Verdict = "slower" | "faster" | "new" | "vanished" | "unsure" | "same";
export type Measure = "mean" | "median" | "self" | "total";
export type Unit = "ns" | "cycles" | "samples";

export interface Change {
  /** The index of a row that comes before it. */
  parent: number | null;
  kind: string;
  name: string;
  verdict: Verdict;
  base: number | null;
  new: number | null;
  change: number | null;
  change_low: number | null;
  change_high: number | null;
  base_calls: number;
  new_calls: number;
  base_total: number;
  new_total: number;
  base_self: number;
  new_self: number;
}

/** What the command line chose. */
export interface Choices {
  measure: Measure;
  unit: Unit;
}

export interface Comparison extends Choices {
  base: string[];
  new: string[];
  by: "name" | "path";
  noise: "between_runs" | "within_runs" | "none";
  notes: string[];
  counts: Record<Verdict, number>;
  rows: Change[];
  /** The index of the most important row. */
  first: number;
  hidden: number;
}

/** Red against blue, which differ for any colour vision. */
const COLORS: Record<"light" | "dark", Record<Verdict, number>> = {
  light: {
    slower: 0xd23f31,
    faster: 0x2f6fd6,
    new: 0xf0b429,
    vanished: 0x4d5566,
    unsure: 0xc9ced8,
    same: 0xe6e9ee,
  },
  dark: {
    slower: 0xf2665a,
    faster: 0x5c9bfa,
    new: 0xe3b341,
    vanished: 0xb4bccb,
    unsure: 0x454b58,
    same: 0x2b2f39,
  },
};
const PALEST = 0.4;

/** A change is paler the smaller it is, and at its fullest from a factor of two. */
export function colorOfChange(state: State, verdict: Verdict, change: number | null = null) {
  const colors = COLORS[state.theme.value];
  const isGraded = change !== null && (verdict === "slower" || verdict === "faster");
  const share = isGraded ? Math.min(PALEST + (1 - PALEST) * Math.abs(Math.log2(1 + change)), 1) : 1;
  const channels = [16, 8, 0].map((shift) => {
    const [full, none] = [(colors[verdict] >> shift) & 0xff, (colors.same >> shift) & 0xff];
    return Math.round(none + share * (full - none));
  });
  return `#${channels.map((each) => each.toString(16).padStart(2, "0")).join("")}`;
}

export const formatNumber = (value: number) =>
  value >= 100 ? formatCount(Math.round(value)) : String(Number(value.toFixed(1)));

export function formatAmount(value: number | null, unit: Unit): string {
  if (value === null) return "–";
  return unit === "ns" ? formatDuration(value) : `${formatNumber(value)} ${unit}`;
}

export function formatChange(change: number | null): string {
  if (change === null) return "–";
  if (change >= 9) return `${formatCount(Math.round(change + 1))}×`;
  const percent = Math.abs(100 * change);
  return `${change < 0 ? "−" : "+"}${percent.toFixed(percent < 10 ? 1 : 0)}%`;
}

export function formatInterval({ change_low: low, change_high: high }: Change): string {
  if (low === null || low === high) return "";
  return high === null || low < -0.995 ? "wide" : `${formatChange(low)} to ${formatChange(high)}`;
}

const KINDS: Record<string, string> = {
  element: "element",
  queue: "wait in the queue",
  latency: "latency from the source",
  interval: "time between buffers",
  async: "async",
};

export const titleOf = ({ kind, name }: Change) =>
  KINDS[kind] ? `${name} (${KINDS[kind]})` : name;

/** The verdict and the figures behind it. */
export function linesOf(row: Change, unit: Unit): string[] {
  const interval = formatInterval(row);
  const change = row.change === null ? "" : `, ${formatChange(row.change)}`;
  const counts = new Set([row.base_calls, row.new_calls].map(formatNumber));
  const calls = `Calls: ${[...counts].join(" → ")}`;
  return [
    `${row.verdict}${change}${interval && ` (${interval})`}`,
    `${formatAmount(row.base, unit)} → ${formatAmount(row.new, unit)}`,
    ...(unit === "samples" ? [] : [calls]),
  ];
}
