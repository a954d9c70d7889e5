import { shownCycle, units } from "./units";

const UNITS = [
  { name: "s", digits: 9 },
  { name: "ms", digits: 6 },
  { name: "µs", digits: 3 },
  { name: "ns", digits: 0 },
] as const;

/** For rounded durations of `from` seconds and more. Exact times stay in seconds. */
const LONG_UNITS = [
  { name: "days", seconds: 86_400, from: 172_800 },
  { name: "h", seconds: 3600, from: 7200 },
  { name: "min", seconds: 60, from: 600 },
];

const magnitude = (value: bigint) => (value < 0n ? -value : value);

const fixedUnit = () => UNITS.find(({ name }) => name === units.value.name);

function unitFor(ns: bigint) {
  const suited = UNITS.find((unit) => magnitude(ns) >= 10n ** BigInt(unit.digits));
  return fixedUnit() ?? suited ?? UNITS[3];
}

/**
 * An exact time, such as "1.250 300 s". The unit suits `reference`, and the digits go down to
 * those of `step`, so that the labels of one axis look alike.
 */
export function formatPicoseconds(ps: bigint, reference: bigint, step: bigint): string {
  const unit = unitFor(reference / 1000n);
  const places = unit.digits + 3;
  const digits = String(magnitude(ps)).padStart(places + 1, "0");
  const point = digits.length - places;
  const decimals = digits.slice(point, Math.max(point, digits.length - (String(step).length - 1)));
  const grouped = decimals.replace(/(\d{3})(?=\d)/g, "$1 ");
  const whole = formatCount(BigInt(digits.slice(0, point)));
  return `${ps < 0n ? "-" : ""}${whole}${grouped && "."}${grouped} ${unit.name}`;
}

/** A number of cycles, with the hundredths that a short stretch may have. */
export function formatCycle(cycles: number): string {
  return Math.abs(cycles) < 1000 ? String(+cycles.toFixed(2) + 0) : formatCount(Math.round(cycles));
}

const countCycles = (cycles: number) =>
  `${formatCycle(cycles)} cycles`.replace(/^1 cycles/, "1 cycle");

/**
 * A time, counted from the start of the trace. `fraction` is a further part of a nanosecond. With
 * `enough`, it leaves out the digits that are finer than that many nanoseconds.
 */
export function formatTime(ns: bigint, fraction = 0, enough?: bigint | number | null): string {
  const cycle = shownCycle();
  if (cycle) return `cycle ${formatCycle((Number(ns) + fraction - cycle.zero) / cycle.length)}`;
  const ps = ns * 1000n + BigInt(Math.round(fraction * 1000));
  const step = enough ? BigInt(Math.ceil(Number(enough))) * 1000n : ps % 1000n === 0n ? 1000n : 1n;
  return formatPicoseconds(ps, ps, step);
}

/** An exact duration without trailing zeros, such as "1.5 ms". */
export function formatExact(ns: bigint | number): string {
  const cycle = shownCycle();
  if (cycle) return countCycles(Number(ns) / cycle.length);
  const ps = typeof ns === "bigint" ? ns * 1000n : BigInt(Math.round(ns * 1000));
  const zeros = ps === 0n ? 12 : (/0*$/.exec(String(ps))?.[0].length ?? 0);
  // Past the first group of decimals, a group that is cut short would be misread.
  const dropped = unitFor(ps / 1000n).digits + 3 - zeros > 3 ? zeros - (zeros % 3) : zeros;
  return formatPicoseconds(ps, ps, 10n ** BigInt(dropped));
}

/** A duration to four figures, such as "12.35 ms". */
export function formatDuration(ns: number | bigint): string {
  const cycle = shownCycle();
  if (cycle) {
    const cycles = Number(ns) / cycle.length;
    return Math.abs(cycles) < 1e5 ? countCycles(cycles) : formatScale(cycles, "cycles");
  }
  const rounded = Number(Number(ns).toPrecision(4));
  const fixed = fixedUnit();
  if (fixed) {
    const amount = Number(ns) / 10 ** fixed.digits;
    const small = () =>
      Number(amount.toPrecision(4))
        .toFixed(12)
        .replace(/\.?0*$/, "");
    return `${Math.abs(amount) < 1000 ? small() : formatCount(Math.round(amount))} ${fixed.name}`;
  }
  const long = LONG_UNITS.find(({ from }) => Math.abs(rounded) >= from * 1e9);
  if (long) return `${Number((Number(ns) / 1e9 / long.seconds).toPrecision(4))} ${long.name}`;
  const unit = UNITS.find(({ digits }) => Math.abs(rounded) >= 10 ** digits) ?? UNITS[3];
  return `${Number((rounded / 10 ** unit.digits).toPrecision(4))} ${unit.name}`;
}

// Intl's formatters take tens of milliseconds to load, which would delay the first paint.
export const formatCount = (count: number | bigint) =>
  String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

const withUnit = (text: string, unit: string | null) => (unit ? `${text} ${unit}` : text);

/** A counter's value in full. */
export function formatValue(value: number, unit: string | null): string {
  return withUnit(Number.isSafeInteger(value) ? formatCount(value) : String(value), unit);
}

/** A counter's value to four figures, for a scale. */
export function formatScale(value: number, unit: string | null): string {
  if (unit === "ns") return formatDuration(value);
  const thousands = Math.abs(value) < 1e4 ? 0 : Math.floor(Math.log10(Math.abs(value)) / 3);
  const suffix = ["", "k", "M", "G", "T", "P"][thousands];
  if (suffix === undefined) return withUnit(value.toPrecision(4), unit);
  return withUnit(`${Number((value / 1000 ** thousands).toPrecision(4))}${suffix}`, unit);
}
