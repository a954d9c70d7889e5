import { formatCycle, formatPicoseconds } from "./format";
import { shownCycle, units } from "./units";
import { rangeOf, shareOf, type Viewport } from "./viewport";

export interface Tick {
  x: number;
  label: string;
}

const CHARACTER_WIDTH = 6.5;
const LABEL_GAP = 28;
const MIN_SPACING = 80;

/** The least of `least` times 1, 2, 5, 10 and so on that leaves room for its labels. */
function roundStep(least: bigint, pixelsInOne: number, labelOf: (step: bigint) => string): bigint {
  for (let power = least; ; power *= 10n) {
    for (const step of [power, 2n * power, 5n * power]) {
      const spacing = Math.max(MIN_SPACING, labelOf(step).length * CHARACTER_WIDTH + LABEL_GAP);
      if (Number(step) * pixelsInOne >= spacing) return step;
    }
  }
}

function cycleTicks(view: Viewport, left: number, length: number, width: number): Tick[] {
  const [first, count] = [left / length, view.span / length];
  const step = Number(roundStep(1n, width / count, () => formatCycle(Math.ceil(first + count))));
  return Array.from({ length: Math.ceil(count / step) + 1 }, (_, index) => {
    const cycle = (Math.floor(first / step) + index) * step;
    return { x: ((cycle - first) / count) * width, label: formatCycle(cycle) };
  });
}

/** Ticks at round distances from `zero`, as close as their labels allow. The first may be hidden. */
export function ticksFor(view: Viewport, zero: bigint, width: number): Tick[] {
  if (width <= 0) return [];
  const cycle = shownCycle();
  if (cycle) {
    const left = Number(view.origin - zero) + view.fraction - cycle.zero;
    return cycleTicks(view, left, cycle.length, width);
  }
  const { start, end } = rangeOf(view);
  const [nearest, furthest] = [(start - zero) * 1000n, (end - zero) * 1000n];
  const pixelsInOne = width / view.span / 1000;
  const step = roundStep(units.value.fine ? 1n : 1000n, pixelsInOne, (each) =>
    formatPicoseconds(furthest, furthest, each),
  );
  const ticks: Tick[] = [];
  for (let ps = nearest > 0n ? (nearest / step) * step : 0n; ps <= furthest; ps += step) {
    const x = shareOf(view, zero + ps / 1000n) * width + Number(ps % 1000n) * pixelsInOne;
    ticks.push({ x, label: ps === 0n ? "0" : formatPicoseconds(ps, furthest, step) });
  }
  return ticks;
}
