/** The unit in which times are written. One signal, so that every panel and canvas follows it. */
import { signal } from "@preact/signals";

export const UNIT_NAMES = ["auto", "s", "ms", "µs", "ns", "cycles"] as const;
export type UnitName = (typeof UNIT_NAMES)[number];

export interface Units {
  name: UnitName;
  /** In nanoseconds: a cycle's length, and how long after the trace's start cycle 0 is. */
  cycle: { length: number; zero: number } | null;
  /** Whether the trace tells times within one nanosecond apart. */
  fine: boolean;
}

export const units = signal<Units>({ name: "auto", cycle: null, fine: false });

/** The clock, while times are written in its cycles. */
export const shownCycle = () => (units.value.name === "cycles" ? units.value.cycle : null);
