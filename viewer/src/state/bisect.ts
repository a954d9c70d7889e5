/** The first index at which `test` holds, or the length. Once it holds, it must go on holding. */
export function firstWhere<Value>(
  values: readonly Value[],
  test: (value: Value) => boolean,
): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(values[middle] as Value)) high = middle;
    else low = middle + 1;
  }
  return low;
}
