/** Maps tiles to the screen. Drawing and hit testing share it, so that they cannot disagree. */
import { BAND_ROWS, type Tile, type TileAddress, tileIndexAt, tileStart } from "../data/tile";
import type { Box } from "../state/feature";
import type { Entry, Lane } from "../state/layout";
import type { State } from "../state/state";
import { levelFor, rangeOf, shareOf } from "../time/viewport";

/** A tile on screen. A time `t` in its records is at `x + t * scale`. */
export interface Slice {
  tile: Tile;
  x: number;
  /** The pixels that this tile answers for. */
  left: number;
  right: number;
  /** Whether the slice before it is its neighbour in the same level, and so shares long marks. */
  continues: boolean;
}

export class Frame {
  readonly width: number;
  readonly height: number;
  readonly top: number;
  /** Pixels in a nanosecond. */
  readonly scale: number;
  /** Every tile that `slices` was asked about. */
  readonly wanted: TileAddress[] = [];
  readonly xOf: (ts: bigint) => number;
  private readonly level: number;
  private readonly indices: bigint[] = [];
  /** Changes when tiles arrive; reading it makes that redraw whoever built this frame. */
  readonly revision: number;

  private readonly fixedHeight: number;
  private readonly narrowestSpan: number;

  /** The scene is drawn in two passes, each with only some of the entries. */
  constructor(
    private readonly state: State,
    readonly entries: Entry[] = state.visibleEntries.value,
  ) {
    this.fixedHeight = state.fixedHeight.value;
    this.narrowestSpan = state.narrowestSpan.value;
    const view = state.view.value;
    const trace = state.trace.value;
    this.revision = state.tiles.revision.value;
    this.width = state.width.value;
    this.height = state.height.value;
    this.top = state.top.value;
    this.scale = this.width / view.span;
    this.xOf = (ts) => shareOf(view, ts) * this.width;
    this.level = levelFor(view, this.width, trace);
    const { start, end } = rangeOf(view);
    const first = tileIndexAt(this.level, start > trace.start ? start : trace.start);
    const last = tileIndexAt(this.level, end < trace.end ? end : trace.end);
    for (let index = first; index <= last && this.width > 0; index++) this.indices.push(index);
  }

  /** The screen's y for one of the layout's. */
  screenY(y: number): number {
    return y < this.fixedHeight ? y : y - this.top;
  }

  /** The screen's y of a lane's row. */
  yOf(lane: Lane, row: number): number {
    return this.screenY(lane.top) + row * lane.rowHeight;
  }

  /** Where a track is on screen; null if it is out of sight. */
  boxOf(trackId: number): Box | null {
    const entry = this.entries.find(({ node }) => node.id === trackId);
    return entry ? { y: this.screenY(entry.top), height: entry.height } : null;
  }

  /** The lane's visible rows, each with the slices that hold it. */
  *rows(lane: Lane): Generator<[row: number, slices: Slice[]]> {
    const y = this.screenY(lane.top);
    const first = Math.max(0, Math.floor(-y / lane.rowHeight));
    const end = Math.min(lane.rows, Math.ceil((this.height - y) / lane.rowHeight));
    let slices: Slice[] = [];
    for (let row = first; row < end; row++) {
      if (row === first || row % BAND_ROWS === 0) slices = this.slices(lane, row);
      yield [row, slices];
    }
  }

  /** The best that the cache has for a row, from left to right. */
  slices({ track, layer }: Lane, row: number): Slice[] {
    const slices: Slice[] = [];
    const shared = {
      track: track.id,
      layer: layer.name,
      values: layer.kind === "values",
      level: this.level,
      band: Math.floor(row / BAND_ROWS),
    };
    for (const index of this.indices) {
      const address = { ...shared, index };
      this.wanted.push(address);
      for (const { tile, level, index: part } of this.state.tiles.pieces(address)) {
        const left = this.xOf(tileStart(level, part));
        const right = this.xOf(tileStart(level, part + 1n));
        const before = slices.at(-1);
        const adjoins = before?.right === left;
        if (adjoins && before.tile === tile) {
          before.right = right;
        } else {
          const continues = adjoins && before.tile.address.level === tile.address.level;
          slices.push({ tile, x: this.xOf(tile.origin), left, right, continues });
        }
      }
    }
    // The outermost slices also answer for the margins, into which unfinished spans run.
    const last = slices.at(-1);
    if (last && last.right > this.xOf(this.state.trace.value.end)) last.right = Infinity;
    return slices;
  }

  /** Whether the settings leave out a mark of spans. Merged ones are each under a bucket long. */
  isTooNarrow(tile: Tile, mark: number): boolean {
    if (this.narrowestSpan <= 0) return false;
    const width = (tile.end(mark) - tile.start(mark)) * this.scale;
    return tile.count(mark) > 1 || width < this.narrowestSpan;
  }

  /** Calls `visit` once for each mark on a row that touches the screen, from left to right. */
  eachMark(
    slices: Slice[],
    row: number,
    visit: (tile: Tile, mark: number, left: number, right: number) => void,
  ): void {
    slices.forEach(({ tile, x, left, right, continues }, position) => {
      // Where levels change, each keeps to its own side. Elsewhere a mark runs its full length.
      let last = position;
      while (slices[last + 1]?.continues) last++;
      const limit = slices[last]?.right ?? right;
      for (let mark = tile.firstOnRow(row); mark < tile.length && tile.row(mark) === row; mark++) {
        if (continues && tile.start(mark) < 0) continue;
        const from = x + tile.start(mark) * this.scale;
        const to = x + tile.end(mark) * this.scale;
        if (to < Math.max(left, 0) || from > Math.min(right, this.width)) continue;
        visit(tile, mark, Math.max(from, left), Math.min(to, limit));
      }
    });
  }
}
