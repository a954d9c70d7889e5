/** What a plot draws on some tracks at one zoom, and how much of that to ask for. */
import { rangeOf, type Viewport } from "../time/viewport";
import type { DrawReply, Hit, Shape } from "./types";

/** A request reaches past the view to a multiple of this many bins, so a short pan needs none. */
const MARGIN_BINS = 128n;
const MOST_BINS = 20_000;

const [TRACK, TS, END, VALUE, COUNT, FIRST_ID, ID, STYLE, WORDS] = [0, 1, 2, 3, 4, 5, 6, 7, 8];

export interface Bins {
  start: bigint;
  end: bigint;
  bins: number;
}

/** Bins of about a pixel. They lie at multiples of their width, so panning never changes one. */
export function binsFor(view: Viewport, width: number): Bins {
  const { start, end } = rangeOf(view);
  const perPixel = view.span / Math.max(width, 1);
  if (perPixel < 1) {
    const bins = Number(end - start) * Math.round(1 / perPixel);
    return { start, end, bins: Math.min(bins, MOST_BINS) };
  }
  const size = BigInt(Math.round(perPixel));
  const step = size * MARGIN_BINS;
  const floor = (ts: bigint) => ts - (((ts % step) + step) % step);
  const [first, last] = [floor(start), floor(end) + step];
  return { start: first, end: last, bins: Number((last - first) / size) };
}

export function covers(had: Bins, wanted: Bins): boolean {
  const length = ({ start, end }: Bins) => end - start;
  const isAsFine = length(had) * BigInt(wanted.bins) === length(wanted) * BigInt(had.bins);
  return isAsFine && had.start <= wanted.start && had.end >= wanted.end;
}

export class Screen {
  private readonly words: Float64Array;
  private readonly styles: Shape[][];
  private readonly ranges = new Map<number, [first: number, end: number]>();

  constructor(
    readonly version: number,
    readonly bins: Bins,
    readonly tracks: ReadonlySet<number>,
    reply: DrawReply,
  ) {
    const text = atob(reply.hits);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    this.words = new Float64Array(bytes.buffer);
    this.styles = reply.styles;
    for (let hit = 0; hit < this.words.length / WORDS; hit++) {
      const track = this.word(hit, TRACK);
      this.ranges.set(track, [this.ranges.get(track)?.[0] ?? hit, hit + 1]);
    }
  }

  /** The numbers of a track's hits. */
  rangeOn(track: number): [first: number, end: number] {
    return this.ranges.get(track) ?? [0, 0];
  }

  /** In nanoseconds from the start of the bins, as is `end`. */
  start(hit: number): number {
    return this.word(hit, TS);
  }
  end(hit: number): number {
    return this.word(hit, END);
  }
  shapes(hit: number): Shape[] {
    return this.styles[this.word(hit, STYLE)] ?? [];
  }

  hit(hit: number): Hit {
    return {
      ts: this.bins.start + BigInt(this.start(hit)),
      end: this.bins.start + BigInt(this.end(hit)),
      value: this.word(hit, VALUE),
      count: this.word(hit, COUNT),
      ids: [this.word(hit, FIRST_ID), this.word(hit, ID)].filter((id) => id >= 0),
    };
  }

  private word(hit: number, word: number): number {
    return this.words[hit * WORDS + word] ?? NaN;
  }
}
