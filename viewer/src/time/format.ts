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

function unitFor(ns: bigint) {
  return UNITS.find((unit) => magnitude(ns) >= 10n ** BigInt(unit.digits)) ?? UNITS[3];
}

/**
 * An exact time, such as "1.250 300 s". The unit suits `reference`, and the digits go down to
 * those of `step`, so that the labels of one axis look alike.
 */
export function formatTime(ns: bigint, reference = ns, step = 1n): string {
  const unit = unitFor(reference);
  const digits = String(magnitude(ns)).padStart(unit.digits + 1, "0");
  const point = digits.length - unit.digits;
  const decimals = digits.slice(point, Math.max(point, digits.length - (String(step).length - 1)));
  const grouped = decimals.replace(/(\d{3})(?=\d)/g, "$1 ");
  return `${ns < 0n ? "-" : ""}${digits.slice(0, point)}${grouped && "."}${grouped} ${unit.name}`;
}

/** An exact duration without trailing zeros, such as "1.5 ms". */
export function formatExact(ns: bigint): string {
  const zeros = /0*$/.exec(String(ns))?.[0].length ?? 0;
  // Past the first group of decimals, a group that is cut short would be misread.
  const dropped = unitFor(ns).digits - zeros > 3 ? zeros - (zeros % 3) : zeros;
  return formatTime(ns, ns, 10n ** BigInt(dropped));
}

/** A duration to four figures, such as "12.35 ms". */
export function formatDuration(ns: number | bigint): string {
  const rounded = Number(Number(ns).toPrecision(4));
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
