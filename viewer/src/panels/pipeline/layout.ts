/** Places a pipeline's elements from left to right, and wraps it like text where it is too long. */

export const NODE = { width: 148, height: 62 };
const GAP = { x: 26, y: 10, line: 22 };
const MARGIN = 16;

export type Link = readonly [from: string, to: string];

export interface Spot {
  x: number;
  y: number;
  /** Where the line that it is on ends. */
  lineBottom: number;
}

export interface Layout {
  spots: Map<string, Spot>;
  height: number;
}

interface Cell {
  column: number;
  row: number;
}

/** Each element comes after all that feed it. A link that closes a loop does not count. */
function inFlowOrder(names: string[], followers: Map<string, string[]>): string[] {
  const seen = new Set<string>();
  const finished: string[] = [];
  const visit = (name: string) => {
    if (seen.has(name)) return;
    seen.add(name);
    [...(followers.get(name) ?? [])].reverse().forEach(visit);
    finished.push(name);
  };
  const fed = new Set([...followers.values()].flat());
  const sources = names.filter((name) => !fed.has(name));
  [...sources.reverse(), ...names].forEach(visit);
  return finished.reverse();
}

/** A branch keeps its feeder's row if that is free, so chains are straight. */
function cellsOf(names: string[], links: Link[]): Map<string, Cell> {
  const followers = new Map(names.map((name) => [name, [] as string[]]));
  const feeders = new Map(names.map((name) => [name, [] as string[]]));
  for (const [from, to] of links) {
    followers.get(from)?.push(to);
    feeders.get(to)?.push(from);
  }
  const cells = new Map<string, Cell>();
  const lastColumnOfRow: number[] = [];
  for (const name of inFlowOrder(names, followers)) {
    const before = (feeders.get(name) ?? []).flatMap((each) => cells.get(each) ?? []);
    const column = Math.max(-1, ...before.map((cell) => cell.column)) + 1;
    const open = before.filter((cell) => lastColumnOfRow[cell.row] === cell.column);
    const row = Math.min(lastColumnOfRow.length, ...open.map((cell) => cell.row));
    lastColumnOfRow[row] = column;
    cells.set(name, { column, row });
  }
  return cells;
}

export function layOut(names: string[], links: Link[], width: number): Layout {
  const perLine = Math.max(2, Math.floor((width - 2 * MARGIN + GAP.x) / (NODE.width + GAP.x)));
  const lines: [string, Cell][][] = [];
  for (const entry of cellsOf(names, links)) {
    (lines[Math.floor(entry[1].column / perLine)] ??= []).push(entry);
  }
  const spots = new Map<string, Spot>();
  let top = MARGIN - GAP.y / 2;
  for (const line of lines) {
    const rows = [...new Set(line.map(([, cell]) => cell.row))].sort((a, b) => a - b);
    const lineBottom = top + rows.length * (NODE.height + GAP.y) - GAP.y;
    for (const [name, { column, row }] of line) {
      const x = MARGIN + (column % perLine) * (NODE.width + GAP.x);
      spots.set(name, { x, y: top + rows.indexOf(row) * (NODE.height + GAP.y), lineBottom });
    }
    top = lineBottom + GAP.line;
  }
  return { spots, height: top };
}

/** An SVG path. One that leads back, or to a later line, runs under its own line. */
export function pathBetween(from: Spot, to: Spot): string {
  const start = `M${from.x + NODE.width} ${from.y + NODE.height / 2}`;
  const y = to.y + NODE.height / 2;
  if (from.lineBottom === to.lineBottom && to.x > from.x) {
    return `${start}H${to.x - GAP.x * 0.6}V${y}H${to.x}`;
  }
  return `${start}h${GAP.x * 0.3}V${from.lineBottom + GAP.line / 2}H${to.x - 11}V${y}H${to.x}`;
}
