export type Smoothing = "none" | "median" | "gaussian";

/** Smooths over `reach` points to each side. Near the ends it uses those that there are. */
export function smoothed(values: number[], kind: Smoothing, reach: number): number[] {
  if (kind === "none") return values;
  return values.map((_, centre) => {
    const first = Math.max(0, centre - reach);
    const near = values.slice(first, centre + reach + 1);
    if (kind === "median") {
      near.sort((a, b) => a - b);
      return ((near[(near.length - 1) >> 1] ?? NaN) + (near[near.length >> 1] ?? NaN)) / 2;
    }
    let [sum, weights] = [0, 0];
    near.forEach((value, index) => {
      const weight = Math.exp(-2 * ((first + index - centre) / reach) ** 2);
      [sum, weights] = [sum + weight * value, weights + weight];
    });
    return sum / weights;
  });
}
