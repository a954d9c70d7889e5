import { formatTime } from "./format";
import { rangeOf, shareOf, type Viewport } from "./viewport";

export interface Tick {
  x: number;
  label: string;
}

const CHARACTER_WIDTH = 6.5;
const LABEL_GAP = 28;
const MIN_SPACING = 80;

function* roundSteps(): Generator<bigint, never> {
  for (let power = 1n; ; power *= 10n) yield* [power, 2n * power, 5n * power];
}

/** Ticks at round distances from `zero`, as close as their labels allow. The first may be hidden. */
export function ticksFor(view: Viewport, zero: bigint, width: number): Tick[] {
  if (width <= 0) return [];
  const { start, end } = rangeOf(view);
  const furthest = end - zero;
  const steps = roundSteps();
  let step = steps.next().value;
  const spacing = () =>
    Math.max(
      MIN_SPACING,
      formatTime(furthest, furthest, step).length * CHARACTER_WIDTH + LABEL_GAP,
    );
  while ((Number(step) / view.span) * width < spacing()) step = steps.next().value;

  const ticks: Tick[] = [];
  const first = start > zero ? ((start - zero) / step) * step : 0n;
  for (let offset = first; offset <= furthest; offset += step) {
    const label = offset === 0n ? "0" : formatTime(offset, furthest, step);
    ticks.push({ x: shareOf(view, zero + offset) * width, label });
  }
  return ticks;
}
