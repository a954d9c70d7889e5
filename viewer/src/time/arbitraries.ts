/** Random traces and views, for the property tests. */
import fc from "fast-check";
import { confined, type Limits, placing, wholeTrace } from "./viewport";

fc.configureGlobal({ seed: 20261225, numRuns: 400 });

export const share = fc.double({ min: 0, max: 1, noNaN: true });

/** From one nanosecond to two years long, anywhere among the 64-bit timestamps. */
const limits = fc
  .tuple(fc.bigInt(-(2n ** 62n), 2n ** 62n), fc.integer({ min: 0, max: 56 }), fc.nat(999))
  .map(([start, bits, extra]): Limits => {
    return { start, end: start + 2n ** BigInt(bits) + BigInt(extra), finest_level: 0 };
  });

export const scene = fc.tuple(limits, fc.nat(1000), fc.nat(1000)).map(([trace, where, depth]) => {
  const ts = trace.start + ((trace.end - trace.start) * BigInt(where)) / 1000n;
  const span = wholeTrace(trace).span ** (depth / 1000);
  return { trace, view: confined(placing(ts, 0.5, span), trace) };
});
