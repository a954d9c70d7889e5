/** Lays a call tree out left-heavy: the widest child first. */
import type { Nested } from "../../analysis/replies";

export interface Sized extends Nested {
  total: number;
  self: number | null;
}

export interface Box<Row extends Sized> {
  /** Null for the box of the whole. */
  row: Row | null;
  parent: Box<Row> | null;
  children: Box<Row>[];
  level: number;
  /** In the tree's own unit. */
  left: number;
  width: number;
}

/** A box widens where its children ran side by side on other threads. */
export function layOut<Row extends Sized>(
  rows: Row[],
  whole: number,
  isTopDown: boolean,
): Box<Row> {
  const root: Box<Row> = { row: null, parent: null, children: [], level: 0, left: 0, width: 0 };
  const boxes: Box<Row>[] = [];
  for (const row of rows) {
    const parent = boxes[row.parent ?? -1] ?? root;
    const box = { row, parent, children: [], level: row.depth + 1, left: 0, width: 0 };
    parent.children.push(box);
    boxes.push(box);
  }
  for (const box of [...boxes].reverse()) {
    const own = isTopDown ? (box.row?.self ?? 0) : 0;
    box.width = Math.max(box.width + own, box.row?.total ?? 0);
    if (box.parent) box.parent.width += box.width;
  }
  root.width = Math.max(root.width, whole);
  for (const box of [root, ...boxes]) {
    let left = box.left;
    for (const child of box.children.sort((a, b) => b.width - a.width)) {
      child.left = left;
      left += child.width;
    }
  }
  return root;
}

/** What shows when `zoomed` fills the width: a few of its callers, and all below it wide enough. */
export function visibleBoxes<Row extends Sized>(
  zoomed: Box<Row>,
  callers: number,
  leastWidth: number,
  levels: number,
) {
  const boxes = [zoomed];
  for (const box of boxes) {
    if (box.level - zoomed.level >= levels) break;
    for (const child of box.children) if (child.width >= leastWidth) boxes.push(child);
  }
  for (let box = zoomed.parent; box && zoomed.level - box.level <= callers; box = box.parent) {
    boxes.unshift(box);
  }
  return boxes;
}

export function pathOf(box: Box<Sized>): string[] {
  const names = [];
  for (let at: Box<Sized> | null = box; at?.row; at = at.parent) names.push(at.row.name);
  return names.reverse();
}

/** As far along a path as the tree goes. */
export function follow<Row extends Sized>(root: Box<Row>, path: string[]): Box<Row> {
  let box = root;
  for (const name of path) {
    const next = box.children.find((child) => child.row?.name === name);
    if (!next) break;
    box = next;
  }
  return box;
}

export function neighbour<Row extends Sized>(box: Box<Row>, key: string): Box<Row> | undefined {
  const siblings = box.parent?.children ?? [];
  return {
    ArrowUp: box.parent ?? box,
    ArrowDown: box.children[0] ?? box,
    ArrowLeft: siblings[siblings.indexOf(box) - 1] ?? box,
    ArrowRight: siblings[siblings.indexOf(box) + 1] ?? box,
  }[key];
}
