/** Reads what src/traceglass/server/one_file/packing.py writes. */

export type Piece = [offset: number, length: number];

interface PackedNumbers {
  kind: "floats" | "integers" | "steps";
  bytes: Piece;
}

/** The numbers of a column of texts are places in its dictionary. */
type PackedColumn = PackedNumbers & { texts?: Piece; count?: number; lengths?: PackedNumbers };

export interface PackedSheet {
  length: number;
  columns: Record<string, PackedColumn>;
}

export interface Column {
  exact(row: number): bigint;
  number(row: number): number;
  text(row: number): string;
}

/** A column that a sheet lacks is all zeros. */
export type Sheet<Name extends string> = Record<Name, Column> & { length: number };

const ZEROS: Column = { exact: () => 0n, number: () => 0, text: () => "" };
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

export class Pack {
  private readonly bytes: Uint8Array<ArrayBuffer>;
  private readonly start: number;

  constructor(base64: string) {
    this.bytes = fromBase64(base64);
    this.start = 4 + new DataView(this.bytes.buffer).getUint32(0, true);
  }

  /** The table of contents, as JSON. */
  contents = () => this.text([4 - this.start, this.start - 4]);

  text = async (piece: Piece) => decoder.decode(await this.inflate(piece));

  async sheet<Name extends string>(
    { length, columns }: PackedSheet = { length: 0, columns: {} },
    names: readonly Name[],
  ): Promise<Sheet<Name>> {
    const load = async (name: Name) => {
      const packed = columns[name];
      return [name, packed ? await this.column(packed, length) : ZEROS] as const;
    };
    return { ...Object.fromEntries(await Promise.all(names.map(load))), length } as Sheet<Name>;
  }

  private async inflate([offset, length]: Piece): Promise<Uint8Array> {
    const deflated = this.bytes.subarray(this.start + offset, this.start + offset + length);
    const { readable, writable } = new DecompressionStream("deflate");
    const writer = writable.getWriter();
    const [bytes] = await Promise.all([
      new Response(readable).arrayBuffer(),
      writer.write(deflated),
      writer.close(),
    ]);
    return new Uint8Array(bytes);
  }

  private async numbers({ kind, bytes }: PackedNumbers, length: number) {
    const planes = await this.inflate(bytes);
    const words = new Uint8Array(8 * length);
    for (let plane = 0, at = 0; at < planes.length && plane < 8; plane++) {
      for (let row = 0; row < length; row++) words[8 * row + plane] = planes[at++] as number;
    }
    if (kind === "floats") return new Float64Array(words.buffer);
    const [zigzags, numbers] = [new BigUint64Array(words.buffer), new BigInt64Array(words.buffer)];
    for (let row = 0; row < length && planes.length > 0; row++) {
      const word = zigzags[row] as bigint;
      const before = kind === "steps" && row > 0 ? (numbers[row - 1] as bigint) : 0n;
      numbers[row] = before + ((word >> 1n) ^ -(word & 1n));
    }
    return numbers;
  }

  private async column(packed: PackedColumn, length: number): Promise<Column> {
    const values = await this.numbers(packed, length);
    const number = (row: number) => Number(values[row]);
    const column = { ...ZEROS, number, exact: (row: number) => BigInt(values[row] ?? 0) };
    if (!packed.texts || !packed.lengths) return { ...column, text: (row) => String(values[row]) };
    const texts = await this.inflate(packed.texts);
    const starts = [0];
    for (const size of await this.numbers(packed.lengths, packed.count ?? 0)) {
      starts.push((starts.at(-1) ?? 0) + Number(size));
    }
    const text = (row: number) =>
      decoder.decode(texts.subarray(starts[number(row)], starts[number(row) + 1]));
    return { ...column, text };
  }
}
