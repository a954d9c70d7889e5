/** Arguments as the pairs of an item, written as analysis/lookup.py writes them. */

type Pair = [path: string, text: string];

/** A number as it was written, for it may have more digits than a double. */
class Digits {
  constructor(readonly text: string) {}
}

const keepDigits = (_: string, value: unknown, context?: { source?: string }) =>
  typeof value === "number" ? new Digits(context?.source ?? String(value)) : value;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

function written(value: unknown): string {
  if (value instanceof Digits) return value.text;
  if (Array.isArray(value)) return `[${value.map(written).join(", ")}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, each]) => `${written(key)}: ${written(each)}`);
  return `{${fields.join(", ")}}`;
}

function flatten(path: string, value: unknown): Pair[] {
  if (isRecord(value) && Object.keys(value).length > 0) {
    return Object.entries(value).flatMap(([key, each]) =>
      flatten(path ? `${path}.${key}` : key, each),
    );
  }
  if (Array.isArray(value) && value.some(isRecord)) {
    return value.flatMap((each, index) => flatten(`${path}[${index}]`, each));
  }
  return path ? [[path, typeof value === "string" ? value : written(value)]] : [];
}

export function pairsOf(json: string, path = ""): Pair[] {
  try {
    return flatten(path, JSON.parse(json, keepDigits));
  } catch {
    return json ? [[path || "args", json]] : [];
  }
}
