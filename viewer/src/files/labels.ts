import type { Description } from "../kit";

/** Each source's id and name. Equal names are numbered. */
export function fileLabels({ sources }: Description): [source: number, label: string][] {
  const counts = new Map<string, number>();
  for (const { name } of sources) counts.set(name, (counts.get(name) ?? 0) + 1);
  return sources.map(({ id, name }) => [id, counts.get(name) === 1 ? name : `${name} (${id + 1})`]);
}

/** For a `Select`, where null stands for all of them. */
export const fileOptions = (trace: Description): [number | null, string][] => [
  [null, "all files"],
  ...fileLabels(trace),
];
