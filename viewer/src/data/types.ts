/** What a data source gives. The fields are those of docs/http.md, with times as exact integers. */

export type LayerKind = "spans" | "instants" | "samples" | "losses" | "values";

export interface Layer {
  name: string;
  kind: LayerKind;
  count: number;
  rows: number;
  min: number | null;
  max: number | null;
}

export interface Track {
  id: number;
  parent_id: number | null;
  source_id: number;
  kind: string;
  name: string | null;
  pid: string | null;
  tid: string | null;
  cpu: number | null;
  unit: string | null;
  /** A second label, or the definition of what the track shows. */
  description: string | null;
  layers: Layer[];
}

export interface TrackTotal {
  track_id: number;
  spans: number;
  others: number;
  busy_ns: bigint;
  off_cpu_ns: bigint | null;
  share: number | null;
}

export interface Diagnostic {
  code: string;
  severity: "info" | "warning" | "error";
  count: number;
  message: string;
}

export interface TimeRange {
  start: bigint;
  end: bigint;
}

export interface Source {
  id: number;
  name: string;
  format: string;
  /** The rows of each stored table, typed ones too. */
  tables: Record<string, number>;
  /** For simulated hardware, in nanoseconds: a cycle, and cycle 0 from the start of the trace. */
  cycle_length: number | null;
  cycle_zero: number | null;
}

/** What a one-file report holds of its trace. */
export interface FileNotes {
  budget: string;
  selection: string | null;
  left_out: string[];
  plots: string | null;
  /** `bucket` is the stretch, in nanoseconds, of which one row is kept. */
  thinned: { track: number; layer: string; count: number; kept: number; bucket: number }[];
}

export interface Description extends TimeRange {
  title: string;
  window: TimeRange | null;
  live: boolean;
  generation: number;
  finest_level: number;
  counts: Record<string, number>;
  sources: Source[];
  diagnostics: Diagnostic[];
  tracks: Track[];
  one_file?: FileNotes;
}

/** Where a span or an instant is drawn. `dur` is null for an unfinished span. */
export interface Place {
  id: number;
  track_id: number;
  layer: string;
  row: number;
  ts: bigint;
  dur: bigint | null;
  name: string;
}

export interface Flow {
  name: string | null;
  from: Place;
  to: Place;
  from_ts: bigint;
  to_ts: bigint;
}

export interface Item extends Place {
  self_dur: bigint | null;
  depth: number | null;
  category: string | null;
  file: string | null;
  line: number | null;
  parent: Place | null;
  /** Whether it has a parent that the source does not hold. */
  lacks_parent?: boolean;
  flows: Flow[];
  args: [path: string, text: string][];
  /** Where the clock is finer than `ts` and `dur`: the start after `ts`, and the length. */
  fine?: { fraction: number; length: number | null } | null;
}

export type Direction = "next" | "previous";

export interface SearchRequest {
  text: string;
  direction: Direction;
  ts: bigint;
  id?: number;
}

export interface SearchResult {
  total: number;
  position: number;
  match: Place | null;
  /** Whether the trace may have matches that the source does not hold. */
  is_partial?: boolean;
}

export interface FlowList {
  flows: Flow[];
  truncated: boolean;
}

export interface QueryResult {
  columns: { name: string; numeric: boolean }[];
  rows: (string | null)[][];
  truncated: boolean;
}
