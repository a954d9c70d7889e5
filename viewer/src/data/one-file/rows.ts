/** The rows that a file holds, as src/traceglass/server/one_file/sheets.py lays them out. */
import type { Label } from "../tile";
import type { Place } from "../types";
import type { Pack, PackedSheet, Sheet } from "./packing";

/** `excess` is what a clock finer than a nanosecond adds to `dur`, as `fraction` does to `ts`. */
const DRAWN = [
  ...["id", "ts", "fraction", "dur", "excess", "row", "unfinished", "site"],
  ...["count", "covered", "min", "max", "last"],
] as const;
const OF_SITES = ["id", "name", "category", "file", "line", "color"] as const;

export type Drawn = Sheet<(typeof DRAWN)[number]>;

export interface WrittenLane {
  track: number;
  layer: string;
  sheet: string;
  first: number;
  length: number;
  /** Its rows in the trace, and how many of them the file gives exactly. */
  count: number;
  kept: number;
  /** The length of the buckets that it was thinned to, or 0; and the start of any one. */
  bucket: number;
  boundary_ts: string;
}

/** One layer of one track. Its rows are ordered by drawing row, time and id. */
export interface Lane extends WrittenLane {
  rows: Drawn;
  end: number;
  hasItems: boolean;
}

export type Found = [lane: Lane, at: number];

/** The first place from `low` up to `high` at which a condition, which stays true, holds. */
export function firstFrom(low: number, high: number, holds: (at: number) => boolean): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function drawingRow({ rows, first, end }: Lane, row: number): [first: number, end: number] {
  const start = (wanted: number) => firstFrom(first, end, (at) => rows.row.number(at) >= wanted);
  return [start(row), start(row + 1)];
}

export const isUnfinished = (rows: Drawn, at: number) =>
  rows.unfinished.number(at) !== 0 || rows.dur.exact(at) < 0n;

export class Rows {
  readonly withItems: Lane[];
  private readonly byName: Map<string, Lane>;
  private readonly labels = new Map<number, Label>();
  private byId?: Map<number, number>;
  /** Where each lane of `withItems` starts, if their rows are numbered through. */
  private readonly starts: number[] = [];

  private constructor(
    readonly lanes: Lane[],
    readonly sites: Sheet<(typeof OF_SITES)[number]>,
  ) {
    this.withItems = lanes.filter(({ hasItems }) => hasItems);
    this.byName = new Map(lanes.map((lane) => [`${lane.track} ${lane.layer}`, lane]));
  }

  static async load(pack: Pack, sheets: Record<string, PackedSheet>, written: WrittenLane[]) {
    const drawn = new Map<string, Drawn>();
    for (const name of new Set(written.map(({ sheet }) => sheet))) {
      drawn.set(name, await pack.sheet(sheets[name], DRAWN));
    }
    const lanes = written.map((lane) => ({
      ...lane,
      rows: drawn.get(lane.sheet) as Drawn,
      end: lane.first + lane.length,
      hasItems: lane.sheet === lane.layer,
    }));
    return new Rows(lanes, await pack.sheet(sheets["(sites)"], OF_SITES));
  }

  lane = (track: number, layer: string) => this.byName.get(`${track} ${layer}`);

  /** Its row in `sites`. */
  siteAt = (site: number) =>
    firstFrom(0, this.sites.length, (at) => this.sites.id.number(at) >= site);

  label(site: number): Label {
    let label = this.labels.get(site);
    if (!label) {
      const { name, color } = this.sites;
      const at = this.siteAt(site);
      label = { name: name.text(at), argb: color.number(at) || null, look: undefined };
      this.labels.set(site, label);
    }
    return label;
  }

  find(id: number): Found | null {
    const number = (this.byId ??= this.numberRows()).get(id);
    if (number === undefined) return null;
    const { starts } = this;
    const index = firstFrom(0, starts.length, (at) => (starts[at] as number) > number) - 1;
    const lane = this.withItems[index] as Lane;
    return [lane, lane.first + number - (starts[index] as number)];
  }

  place([{ rows, track, layer }, at]: Found): Place {
    return {
      id: rows.id.number(at),
      track_id: track,
      layer,
      row: rows.row.number(at),
      ts: rows.ts.exact(at),
      dur: isUnfinished(rows, at) ? null : rows.dur.exact(at),
      name: this.label(rows.site.number(at)).name,
    };
  }

  placeOf(id: number): Place | null {
    const found = this.find(id);
    return found && this.place(found);
  }

  private numberRows(): Map<number, number> {
    const byId = new Map<number, number>();
    let number = 0;
    for (const { rows, first, end } of this.withItems) {
      this.starts.push(number);
      for (let at = first; at < end; at++) byId.set(rows.id.number(at), number++);
    }
    return byId;
  }
}
