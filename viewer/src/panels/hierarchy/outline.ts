/** Turns rows that name their parents into the lines of a tree that can be folded and sorted. */
import type { Nested } from "../../analysis/replies";
import { hash } from "../../timeline/colors";

export interface Branch<Row> {
  row: Row;
  /** Stands for its path, so that it stays open when the selection changes. */
  key: number;
  children: Branch<Row>[];
}

export function branchesOf<Row extends Nested>(rows: Row[]): Branch<Row>[] {
  const roots: Branch<Row>[] = [];
  const all: Branch<Row>[] = [];
  const taken = new Set<number>();
  for (const row of rows) {
    const parent = row.parent === null ? undefined : all[row.parent];
    let key = hash(`${parent?.key ?? ""} ${row.name}`);
    // Calls in order of time can share a path.
    if (taken.has(key)) key = hash(`${key} ${parent?.children.length ?? roots.length}`);
    taken.add(key);
    const branch = { row, key, children: [] };
    (parent?.children ?? roots).push(branch);
    all.push(branch);
  }
  return roots;
}

export function linesOf<Row>(
  roots: Branch<Row>[],
  isOpen: (branch: Branch<Row>) => boolean,
  order: (siblings: Branch<Row>[]) => Branch<Row>[],
): Branch<Row>[] {
  const lines: Branch<Row>[] = [];
  const waiting = [...order(roots)].reverse();
  for (let branch = waiting.pop(); branch; branch = waiting.pop()) {
    lines.push(branch);
    if (!isOpen(branch)) continue;
    for (const child of [...order(branch.children)].reverse()) waiting.push(child);
  }
  return lines;
}
