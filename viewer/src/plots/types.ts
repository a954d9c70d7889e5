/** What the routes under api/plots give. traceglass/plots/_shapes.py explains the shapes. */

/** The id that stands for a plot's own track. */
export const OWN_TRACK = -1;

export interface Plot {
  key: string;
  name: string;
  origin: string;
  /** Changes whenever what it draws may have. */
  version: number;
  kind: "event" | "field" | "interval";
  /** 0 for one that is drawn over its tracks. */
  height: number;
  error: string | null;
  /** Too much work to do unasked: it is off until it is woken. */
  dormant: boolean;
  ready: boolean;
  tracks: number[];
  range: [low: number, high: number];
  across_losses: number;
}

export type ShapePoint = [along: number, up: number, pixels: number];

export type Shape = { color: string; size: number } & (
  | { kind: "mark"; along: number; up: number }
  | { kind: "label"; along: number; up: number; text: string }
  | { kind: "line"; points: ShapePoint[] }
  | { kind: "polygon"; points: ShapePoint[]; filled: boolean }
  | { kind: "box"; bottom: number; top: number; filled: boolean }
);

export interface DrawReply {
  hits: string;
  styles: Shape[][];
  thinned: boolean;
  failed: boolean;
}

/** An event or an interval that is drawn. */
export interface Hit {
  ts: bigint;
  end: bigint;
  value: number;
  count: number;
  ids: number[];
}
