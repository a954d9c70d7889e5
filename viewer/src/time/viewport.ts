/**
 * The visible stretch of time. A double cannot hold a timestamp such as 1750000000000000001, so
 * absolute times are always bigints, and only distances from the viewport are doubles.
 */
import { COARSEST_LEVEL } from "../data/tile";
import type { TimeRange } from "../data/types";

export interface Viewport {
  /** The left edge is `origin + fraction` nanoseconds, with 0 <= fraction < 1. */
  readonly origin: bigint;
  readonly fraction: number;
  /** The width in nanoseconds. */
  readonly span: number;
}

export interface Limits extends TimeRange {
  finest_level: number;
  sources?: { cycle_length: number | null }[];
}

/** The share of the view that may lie beyond each end of the trace. */
const MARGIN = 0.01;
/** Nothing happens within a cycle, so the zoom stops with this many in view. */
const FEWEST_CYCLES = 6;

export const clamp = (value: number, low: number, high: number) =>
  Math.min(Math.max(value, low), high);

function viewportAt(anchor: bigint, offset: number, span: number): Viewport {
  const whole = Math.floor(offset);
  const fraction = offset - whole;
  // A tiny negative offset rounds to a fraction of exactly 1.
  return fraction < 1
    ? { origin: anchor + BigInt(whole), fraction, span }
    : { origin: anchor + BigInt(whole) + 1n, fraction: 0, span };
}

/** A viewport of `span` ns with `ts` at `share` of its width. */
export const placing = (ts: bigint, share: number, span: number) =>
  viewportAt(ts, -share * span, span);

/** Where `ts` lies: 0 at the left edge, 1 at the right. */
export const shareOf = (view: Viewport, ts: bigint) =>
  (Number(ts - view.origin) - view.fraction) / view.span;

/** The whole nanosecond nearest to a share of the width. */
export const timeAt = (view: Viewport, share: number) =>
  view.origin + BigInt(Math.round(view.fraction + share * view.span));

/** The time at a share of the width, with the part of a nanosecond. */
export function exactTimeAt(view: Viewport, share: number): { ts: bigint; fraction: number } {
  const { origin, fraction } = panned(view, share);
  return { ts: origin, fraction };
}

/** The whole nanoseconds that enclose the view. */
export const rangeOf = (view: Viewport): TimeRange => ({
  start: view.origin,
  end: view.origin + BigInt(Math.ceil(view.fraction + view.span)),
});

export const panned = (view: Viewport, share: number) =>
  viewportAt(view.origin, view.fraction + share * view.span, view.span);

/** Scales the width by `factor`, and keeps the time at `share` where it is. */
export function zoomed(view: Viewport, share: number, factor: number, limits: Limits): Viewport {
  const span = allowedSpan(view.span * factor, limits);
  return viewportAt(view.origin, view.fraction + share * (view.span - span), span);
}

/** Centres `range` so that it fills that share of the width. */
export function fitted(range: TimeRange, fill: number): Viewport {
  const length = Number(range.end - range.start);
  const span = Math.max(length, 1) / fill;
  return viewportAt(range.start, (length - span) / 2, span);
}

export const wholeTrace = (range: TimeRange) => fitted(range, 1 - 2 * MARGIN);

export const showsAll = (view: Viewport, limits: Limits) =>
  view.span >= wholeTrace(limits).span * (1 - 1e-9);

export const endingAt = (end: bigint, span: number) => placing(end, 1 - MARGIN, span);

function allowedSpan(span: number, limits: Limits): number {
  const finest = 2 ** limits.finest_level;
  const least = (limits.sources ?? []).map(
    ({ cycle_length }) => FEWEST_CYCLES * (cycle_length ?? 0),
  );
  return clamp(
    span,
    Math.max(finest, Math.min(...(least.length > 0 ? least : [0]))),
    wholeTrace(limits).span,
  );
}

/** The nearest viewport that stays on the trace. */
export function confined(wanted: Viewport, limits: Limits): Viewport {
  if (showsAll(wanted, limits)) return wholeTrace(limits);
  const view = zoomed(wanted, 0.5, 1, limits);
  if (shareOf(view, limits.start) > MARGIN) return placing(limits.start, MARGIN, view.span);
  if (shareOf(view, limits.end) < 1 - MARGIN) return endingAt(limits.end, view.span);
  return view;
}

/** The tile level whose buckets are one to two pixels wide. */
export function levelFor(view: Viewport, width: number, limits: Limits): number {
  const level = Math.ceil(Math.log2(view.span / Math.max(width, 1)));
  return clamp(level, limits.finest_level, COARSEST_LEVEL);
}
