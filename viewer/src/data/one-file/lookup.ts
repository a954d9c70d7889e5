/** Finds single spans and instants in a file, as the server's routes do in a store. */
import type * as Data from "../types";
import { pairsOf } from "./arguments";
import type { Pack, PackedSheet, Sheet } from "./packing";
import { drawingRow, firstFrom, type Found, isUnfinished, type Rows } from "./rows";

const MOST_FLOWS_OF_ITEM = 200;
const MOST_ARGUMENTS = 2000;
const DETAILS = ["args", "extra_rows", "child_dur", "parent_distance"] as const;
const OF_FLOWS = ["from_id", "to_id", "from_ts", "to_ts", "site"] as const;

export interface StepRequest {
  track: number;
  layer: string;
  row: number;
  ts: bigint;
  id?: number;
  until?: bigint;
  backwards?: boolean;
}

/** Orders a row by time and then id, against those of another. */
function compare([{ rows }, at]: Found, ts: bigint, id: number): number {
  const own = rows.ts.exact(at);
  return own === ts ? rows.id.number(at) - id : own < ts ? -1 : 1;
}

export class Lookup {
  private readonly loaded = new Map<string, Promise<unknown>>();

  constructor(
    private readonly pack: Pack,
    private readonly sheets: Record<string, PackedSheet>,
    private readonly rows: Rows,
  ) {}

  /** What drawing does not need is unpacked when it is first asked for. */
  private later<Name extends string>(sheet: string, names: readonly Name[]) {
    if (!this.loaded.has(sheet)) this.loaded.set(sheet, this.pack.sheet(this.sheets[sheet], names));
    return this.loaded.get(sheet) as Promise<Sheet<Name>>;
  }

  details = (sheet: string) => this.later(sheet, DETAILS);

  async item(id: number): Promise<Data.Item> {
    const found = this.rows.find(id);
    if (!found) throw new Error("It was left out of this file. traceglass view shows it.");
    const [lane, at] = found;
    const place = this.rows.place(found);
    const details = await this.details(lane.sheet);
    const { sites } = this.rows;
    const site = this.rows.siteAt(lane.rows.site.number(at));
    const [isSpan, fields] = [lane.layer === "spans", await this.fields(found)];
    const own = place.dur === null ? null : place.dur - details.child_dur.exact(at);
    const distance = details.parent_distance.number(at);
    const parent = distance === 0 ? null : this.rows.placeOf(id - distance);
    const flows = await this.later("(flows)", OF_FLOWS);
    const touches = (row: number) =>
      flows.from_id.number(row) === id || flows.to_id.number(row) === id;
    const args = fields ?? pairsOf(details.args.text(at));
    if (args.length > MOST_ARGUMENTS) {
      args.splice(MOST_ARGUMENTS, Infinity, ["…", `${args.length - MOST_ARGUMENTS} more`]);
    }
    return {
      ...place,
      self_dur: !isSpan || own === null ? null : own < 0n ? 0n : own,
      depth: isSpan ? place.row - details.extra_rows.number(at) : null,
      category: (!fields && sites.category.text(site)) || null,
      file: (!fields && sites.file.text(site)) || null,
      line: (!fields && sites.line.number(site)) || null,
      parent,
      lacks_parent: distance !== 0 && !parent,
      flows: this.flowsWhere(flows, touches, MOST_FLOWS_OF_ITEM).flows,
      args,
    };
  }

  /** A typed table's columns are named "=NAME", and "?NAME" says which integers are null. */
  private async fields([lane, at]: Found): Promise<Data.Item["args"] | null> {
    const name = `(fields of ${lane.sheet})`;
    const packed = this.sheets[name];
    if (!packed) return null;
    const names = Object.keys(packed.columns);
    const sheet = await this.later(name, names);
    return names.flatMap((each) => {
      if (!each.startsWith("=")) return [];
      const isNull = sheet[`?${each.slice(1)}`]?.number(at);
      return pairsOf(isNull ? "null" : (sheet[each]?.text(at) ?? ""), each.slice(1));
    });
  }

  fineExtent(id: number): Data.Item["fine"] {
    const found = this.rows.find(id);
    if (!found) return null;
    const [{ rows, layer }, at] = found;
    const hasLength = !isUnfinished(rows, at) && "dur" in (this.sheets[layer]?.columns ?? {});
    const length = hasLength ? rows.dur.number(at) + rows.excess.number(at) : null;
    return { fraction: rows.fraction.number(at), length };
  }

  async flows({ start, end }: Data.TimeRange, limit: number): Promise<Data.FlowList> {
    const flows = await this.later("(flows)", OF_FLOWS);
    const isInside = (ts: bigint) => start <= ts && ts <= end;
    const touches = (at: number) =>
      isInside(flows.from_ts.exact(at)) || isInside(flows.to_ts.exact(at));
    return this.flowsWhere(flows, touches, limit);
  }

  private flowsWhere(
    sheet: Sheet<(typeof OF_FLOWS)[number]>,
    isWanted: (at: number) => boolean,
    limit: number,
  ): Data.FlowList {
    const flows: Data.Flow[] = [];
    for (let at = 0; at < sheet.length; at++) {
      if (!isWanted(at)) continue;
      if (flows.length === limit) return { flows, truncated: true };
      const [from, to] = [sheet.from_id, sheet.to_id].map((id) => this.rows.placeOf(id.number(at)));
      const name = this.rows.label(sheet.site.number(at)).name || null;
      const [from_ts, to_ts] = [sheet.from_ts.exact(at), sheet.to_ts.exact(at)];
      if (from && to) flows.push({ name, from, to, from_ts, to_ts });
    }
    return { flows, truncated: false };
  }

  search({ text, direction, ts, id }: Data.SearchRequest): Data.SearchResult {
    const { sites, withItems } = this.rows;
    const [wanted, matching] = [text.toLowerCase(), new Set<number>()];
    for (let at = 0; at < sites.length; at++) {
      if (sites.name.text(at).toLowerCase().includes(wanted)) matching.add(sites.id.number(at));
    }
    const sign = direction === "next" ? 1 : -1;
    const nearer = (found: Found, than: Found | null) => {
      if (!than) return found;
      const [{ rows }, at] = than;
      return sign * compare(found, rows.ts.exact(at), rows.id.number(at)) < 0 ? found : than;
    };
    let [total, beyond] = [0, 0];
    let [next, wrapped]: (Found | null)[] = [null, null];
    for (const lane of withItems) {
      for (let at = lane.first; at < lane.end; at++) {
        if (!matching.has(lane.rows.site.number(at))) continue;
        total++;
        wrapped = nearer([lane, at], wrapped ?? null);
        if (sign * compare([lane, at], ts, id ?? -sign * Infinity) <= 0) continue;
        beyond++;
        next = nearer([lane, at], next ?? null);
      }
    }
    const match = next ?? wrapped;
    beyond ||= total;
    return {
      total,
      position: total && (sign > 0 ? total - beyond + 1 : beyond),
      match: match ? this.rows.place(match) : null,
      is_partial: withItems.some(({ kept, count }) => kept < count),
    };
  }

  step({ track, layer, row, ts, id = -1, until, backwards }: StepRequest): Data.Place | null {
    const lane = this.rows.lane(track, layer);
    if (!lane?.hasItems) return null;
    const [first, end] = drawingRow(lane, layer === "spans" ? row : 0);
    const at = backwards
      ? firstFrom(first, end, (each) => compare([lane, each], ts, id) >= 0) - 1
      : firstFrom(first, end, (each) => compare([lane, each], ts, id) > 0);
    const place = at >= first && at < end ? this.rows.place([lane, at]) : null;
    return place && (until === undefined || place.ts <= until) ? place : null;
  }

  spanAt({ track, ts, dur }: { track: number; ts: bigint; dur: bigint }): Data.Place | null {
    const lane = this.rows.lane(track, "spans");
    for (let at = (lane?.end ?? 0) - 1; lane && at >= lane.first; at--) {
      const { rows } = lane;
      if (rows.ts.exact(at) === ts && rows.dur.exact(at) === dur)
        return this.rows.place([lane, at]);
    }
    return null;
  }
}
