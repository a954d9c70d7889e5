/** Cuts the tiles of docs/http.md from a file's rows. */
import {
  BAND_ROWS,
  type Label,
  MARK_BYTES,
  Tile,
  type TileAddress,
  TILE_BUCKETS,
  tileStart,
  UNFINISHED,
} from "../tile";
import { drawingRow, firstFrom, isUnfinished, type Lane, type Rows } from "./rows";

const FULL_COVER = 15;
/** A thinned lane keeps its colours until its buckets are this many of the screen's wide. */
const WIDEST_IN_COLOUR = 4;
const FOREVER = 2n ** 63n - 1n;
const LEFT_OUT: Label = { name: "Left out of this file", argb: null, isLeftOut: true };

interface Mark {
  start: number;
  end: number;
  id: number;
  label: Label;
  row: number;
  count: number;
  /** In nanoseconds, as is `longest`. */
  covered: number;
  longest: number;
  unfinished: boolean;
}

const reaches = new WeakMap<Lane, BigInt64Array>();

/** For each row, the latest end of it and of those before it on its drawing row. */
function reachOf(lane: Lane): BigInt64Array {
  const { rows, first, length } = lane;
  let reach = reaches.get(lane);
  if (reach) return reach;
  reaches.set(lane, (reach = new BigInt64Array(length)));
  for (let at = first, latest = 0n; at < first + length; at++) {
    const dur = rows.dur.exact(at);
    const end = dur < 0n ? FOREVER : rows.ts.exact(at) + dur;
    const isFirst = at === first || rows.row.number(at) !== rows.row.number(at - 1);
    reach[at - first] = latest = isFirst || end > latest ? end : latest;
  }
  return reach;
}

function packMarks(address: TileAddress, marks: Mark[]): Tile {
  const data = new DataView(new ArrayBuffer(marks.length * MARK_BYTES));
  marks.forEach((mark, index) => {
    const at = index * MARK_BYTES;
    data.setFloat64(at, mark.start, true);
    data.setFloat64(at + 8, mark.end, true);
    data.setFloat64(at + 16, mark.id, true);
    data.setUint32(at + 24, index, true);
    data.setUint32(at + 28, mark.row, true);
    data.setUint32(at + 32, mark.count, true);
    const share = mark.count > 1 ? Math.min(mark.covered / (mark.end - mark.start), 1) : 1;
    data.setFloat32(at + 36, share, true);
    data.setUint32(at + 40, mark.unfinished ? UNFINISHED : 0, true);
  });
  const labels = marks.map(({ label }) => label);
  return new Tile(address, data.buffer, labels);
}

function marksOf(all: Rows, lane: Lane, { level, index, band }: TileAddress): Mark[] {
  const { rows, bucket: stored } = lane;
  const [origin, width] = [tileStart(level, index), 2 ** level];
  const extent = TILE_BUCKETS * width;
  const margin = BigInt(Math.ceil(stored)) + 1n;
  const [from, until] = [origin - margin, tileStart(level, index + 1n) + margin];
  const phase = Number(BigInt(lane.boundary_ts) - origin);
  const isBlurred = stored > width;
  const isGrey = stored > WIDEST_IN_COLOUR * width && lane.layer !== "losses";
  const reach = reachOf(lane);
  const marks: Mark[] = [];
  let open: Mark | undefined;

  const add = (mark: Mark) => {
    if (mark.start < extent && (mark.start >= 0 || mark.end > 0)) marks.push(mark);
  };
  const merge = (mark: Mark) => {
    if (mark.start < 0 || mark.start >= extent) return;
    const start = Math.floor(mark.start / width) * width;
    if (open?.row !== mark.row || open.start < start) {
      marks.push((open = mark));
    } else {
      open.count += mark.count;
      open.covered += mark.covered;
      if (mark.longest > open.longest) {
        [open.longest, open.id, open.label] = [mark.longest, mark.id, mark.label];
      }
    }
    if (open.count > 1) [open.start, open.end] = [start, start + width];
  };

  for (let row = band * BAND_ROWS; row < (band + 1) * BAND_ROWS; row++) {
    const [first, end] = drawingRow(lane, row);
    if (first === lane.end) break;
    let at = firstFrom(first, end, (each) => (reach[each - lane.first] as bigint) >= from);
    for (; at < end && rows.ts.exact(at) < until; at++) {
      const start = Number(rows.ts.exact(at) - origin) + rows.fraction.number(at);
      const dur = rows.dur.number(at);
      const length = dur < 0 ? Infinity : dur + rows.excess.number(at);
      const count = rows.count.number(at);
      const mark: Mark = {
        start,
        end: start + length,
        id: lane.hasItems ? rows.id.number(at) : -1,
        label: all.label(rows.site.number(at)),
        row,
        count: 1,
        covered: length,
        longest: length,
        unfinished: isUnfinished(rows, at),
      };
      if (count > 1) {
        const covered = (rows.covered.number(at) / FULL_COVER) * stored;
        if (!isBlurred) {
          merge({ ...mark, count, covered });
          continue;
        }
        const left = phase + Math.floor((start - phase) / stored) * stored;
        const blur = { ...mark, start: left, end: left + stored, count, covered };
        add(isGrey ? { ...blur, id: -1, label: LEFT_OUT } : blur);
        if (isGrey && lane.hasItems) add(mark);
      } else if (length >= width || mark.unfinished || start < 0) {
        add(mark);
      } else if (count === 1 || isGrey) {
        // A count of 0 is for a row that a bucket has counted, and draws until it turns grey.
        merge(mark);
      }
    }
  }
  // Grey goes under the rows that are kept, and colour in order of time.
  return isGrey
    ? marks.sort((a, b) => a.row - b.row || a.start - b.start || b.count - a.count)
    : marks;
}

/** The records of values, as in docs/http.md. The line stops at `stop`. */
function valuesOf(lane: Lane, { level, index }: TileAddress, stop?: bigint): number[][] {
  const { rows, first, end } = lane;
  const [origin, width] = [tileStart(level, index), 2 ** level];
  const until = tileStart(level, index + 1n);
  const records: number[][] = [];
  let open: [number, number, number, number, number, number, number, number] | undefined;
  let at = Math.max(firstFrom(first, end, (each) => rows.ts.exact(each) >= origin) - 1, first);
  for (; at < end && rows.ts.exact(at) < until; at++) {
    const start = Number(rows.ts.exact(at) - origin) + rows.fraction.number(at);
    const [count, last] = [rows.count.number(at), rows.last.number(at)];
    const [min, max] = count > 1 ? [rows.min.number(at), rows.max.number(at)] : [last, last];
    const latest = start + rows.dur.number(at);
    if (!open || Math.floor(open[0] / width) !== Math.floor(start / width)) {
      records.push((open = [start, latest, min, max, last, -1, -1, count]));
      continue;
    }
    if (min < open[2] || Number.isNaN(open[2])) open[2] = min;
    if (max > open[3] || Number.isNaN(open[3])) open[3] = max;
    [open[1], open[4], open[7]] = [latest, last, open[7] + count];
  }
  if (stop !== undefined && stop < until) {
    const time = Number(stop - origin);
    records.push([time, time, NaN, NaN, NaN, -1, -1, 1]);
  }
  return records;
}

export function cutTile(rows: Rows, address: TileAddress, stop?: bigint): Tile {
  const lane = rows.lane(address.track, address.layer);
  if (!address.values) return packMarks(address, lane ? marksOf(rows, lane, address) : []);
  const records = lane ? valuesOf(lane, address, stop) : [];
  return new Tile(address, new Float64Array(records.flat()).buffer, []);
}
