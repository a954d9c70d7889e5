/** Tile addresses and the binary records of docs/http.md. Records are read in place. */

export const TILE_BUCKETS = 512;
export const BAND_ROWS = 64;
export const COARSEST_LEVEL = 54;

export const MARK_BYTES = 48;
export const VALUE_BYTES = 64;
export const UNFINISHED = 1;

export interface TileAddress {
  track: number;
  layer: string;
  /** Whether the layer holds values; every other kind holds marks. */
  values: boolean;
  level: number;
  index: bigint;
  band: number;
}

export interface Label {
  name: string;
  argb: number | null;
  /** For marks that stand for rows which the source does not hold, so that no zoom shows them. */
  isLeftOut?: boolean;
  /** How it was last drawn. It is kept here because a map costs too much for 50,000 marks a frame. */
  look?: { pass: number; rgb: number; emphasis: "full" | "dimmed" | "hidden" };
}

const NO_LABEL: Label = { name: "", argb: null };

const tileShift = (level: number) => BigInt(level + Math.log2(TILE_BUCKETS));
export const tileStart = (level: number, index: bigint) => index << tileShift(level);
export const tileIndexAt = (level: number, ts: bigint) => ts >> tileShift(level);

/** One tile's records. Times are nanoseconds from `origin`. */
export class Tile {
  readonly origin: bigint;
  readonly length: number;
  private readonly data: DataView;
  private readonly stride: number;

  constructor(
    readonly address: TileAddress,
    records: ArrayBuffer,
    private readonly labels: readonly Label[],
  ) {
    this.origin = tileStart(address.level, address.index);
    this.data = new DataView(records);
    this.stride = recordBytes(address);
    this.length = records.byteLength / this.stride;
  }

  get bytes(): number {
    return this.data.byteLength;
  }

  start(record: number): number {
    return this.f64(record, 0);
  }
  end(record: number): number {
    return this.f64(record, 8);
  }
  count(record: number): number {
    return this.address.values ? this.f64(record, 56) : this.u32(record, 32);
  }

  // Marks only.
  id(record: number): number {
    return this.f64(record, 16);
  }
  label(record: number): Label {
    return this.labels[this.u32(record, 24)] ?? NO_LABEL;
  }
  row(record: number): number {
    return this.u32(record, 28);
  }
  covered(record: number): number {
    return this.data.getFloat32(record * this.stride + 36, true);
  }
  unfinished(record: number): boolean {
    return (this.u32(record, 40) & UNFINISHED) !== 0;
  }

  /** The first mark on `row` or a later one. */
  firstOnRow(row: number): number {
    let low = 0;
    let high = this.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.row(middle) < row) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // Values only.
  min(record: number): number {
    return this.f64(record, 16);
  }
  max(record: number): number {
    return this.f64(record, 24);
  }
  last(record: number): number {
    return this.f64(record, 32);
  }

  private f64(record: number, offset: number): number {
    return this.data.getFloat64(record * this.stride + offset, true);
  }
  private u32(record: number, offset: number): number {
    return this.data.getUint32(record * this.stride + offset, true);
  }
}

function recordBytes(address: TileAddress): number {
  return address.values ? VALUE_BYTES : MARK_BYTES;
}

export function decodeTiles(reply: ArrayBuffer, addresses: TileAddress[]): Tile[] {
  const headerBytes = new DataView(reply).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(reply, 4, headerBytes))) as {
    labels: [string | null, number | null][];
    counts: number[];
  };
  const labels = header.labels.map(([name, argb]) => ({ name: name ?? "", argb, look: undefined }));
  let offset = 4 + headerBytes;
  return addresses.map((address, position) => {
    const end = offset + (header.counts[position] ?? Infinity) * recordBytes(address);
    if (end > reply.byteLength) throw new Error("The reply holds fewer tiles than were asked for.");
    // A copy, so that one cached tile does not keep its whole reply alive.
    const tile = new Tile(address, reply.slice(offset, end), labels);
    offset = end;
    return tile;
  });
}
