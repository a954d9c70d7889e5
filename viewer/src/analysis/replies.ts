/** What the routes of the analyses give. docs/analyses.md explains the figures. */
import { useMemo } from "preact/hooks";

/** Rows travel by column. */
export interface ByColumn {
  columns?: Record<string, unknown[]>;
}

const TIMES = new Set(["ts", "start", "end", "worst_ts"]);

export function rowsOf<Row>(reply: ByColumn | undefined): Row[] {
  const columns = Object.entries(reply?.columns ?? {});
  return Array.from({ length: columns[0]?.[1].length ?? 0 }, (_, index) => {
    const row: Record<string, unknown> = {};
    for (const [name, values] of columns) {
      const value = values[index];
      row[name] = TIMES.has(name) && typeof value === "string" ? BigInt(value) : value;
    }
    return row as Row;
  });
}

export const useRows = <Row>(reply: ByColumn | undefined) =>
  useMemo(() => rowsOf<Row>(reply), [reply]);

export interface Nested {
  /** The index of a row that comes before it. */
  parent: number | null;
  depth: number;
  name: string;
}

export interface Figures {
  /** Null on a thread's row. */
  count: number | null;
  total: number;
  self: number | null;
  min: number | null;
  max: number | null;
  mean: number | null;
  median: number | null;
  p99: number | null;
  outliers: number | null;
  unfinished: number;
  shortest_id: number | null;
  longest_id: number | null;
}

export interface TreeRow extends Nested, Figures {
  share: number | null;
  hidden: number;
  file: string | null;
  line: number | null;
}

export interface TreeReply extends ByColumn {
  whole: number;
  hidden: number;
  of_samples: boolean;
  /** Whether the selection has both spans and samples. */
  has_both: boolean;
}

export interface FrameRow {
  number: number;
  id: number;
  track_id: number;
  ts: bigint;
  dur: number;
}

interface SomeFrames extends ByColumn {
  why_none: null;
  count: number;
  source: string;
  is_guess: boolean;
  thread: string;
  rate: number | null;
  min: number;
  mean: number;
  median: number;
  p90: number;
  p99: number;
  max: number;
  budget: number;
  budget_reason: string;
  over_budget: number;
  period: number | null;
  jitter: number | null;
  max_jitter: number | null;
  missed_deadlines: number | null;
}

export type FramesReply = SomeFrames | ({ why_none: string } & ByColumn);
