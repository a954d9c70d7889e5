/** The answers that the server's routes gave when the file was written. */
import { reviveTimes, toJson } from "../http";
import type { Parameters } from "../source";
import type { Pack, Piece } from "./packing";

export type Listed = [route: string, given: Parameters, piece: Piece];

/** These only bound an answer's size, which the file has settled. */
const SIZES = new Set(["limit", "slices", "bins", "first", "count"]);
const ADVICE = "Open the trace with traceglass view";

function isUnset(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isUnset);
  return value === undefined || value === null || value === false || value === "";
}

function keyOf(route: string, given: Parameters): string {
  const matters = ([key, value]: [string, unknown]) =>
    !SIZES.has(key) && !isUnset(value) && !(key === "mode" && value === "top-down");
  const entries = Object.entries(given).filter(matters);
  return toJson([route, entries.sort(([a], [b]) => (a < b ? -1 : 1))]);
}

function whyNot(route: string, given: Parameters): string {
  const { start, tracks, area } = { ...given, ...(given.filter as Parameters | undefined) };
  if ((start !== undefined || tracks !== undefined || !isUnset(area)) && !given.clip) {
    return `This file holds these figures only for the whole trace. Clear the area to see them. ${ADVICE} for those of an area.`;
  }
  if (given.clip) {
    return `This file holds the calls of the whole trace and of its slowest frames. Clear any area to see them. ${ADVICE} for those of another part.`;
  }
  if (route === "frame") return `This file explains only the slowest frames. ${ADVICE} for others.`;
  if (given.name ?? given.focus ?? given.function) {
    return `This file holds this only for the names that take most time. ${ADVICE} for others.`;
  }
  return `This file does not hold the answer to that. ${ADVICE} to work it out.`;
}

export class Answers {
  readonly routes: Set<string>;
  private readonly pieces: Map<string, Piece>;

  constructor(
    private readonly pack: Pack,
    listed: Listed[],
  ) {
    this.routes = new Set(listed.map(([route]) => route));
    this.pieces = new Map(listed.map(([route, given, piece]) => [keyOf(route, given), piece]));
  }

  has = (route: string, given: Parameters) => this.pieces.has(keyOf(route, given));

  async get<Reply>(route: string, given: Parameters = {}): Promise<Reply> {
    const piece = this.pieces.get(keyOf(route, given));
    if (!piece) throw new Error(whyNot(route, given));
    const reply = JSON.parse(await this.pack.text(piece), reviveTimes) as { error?: string };
    if (reply.error) throw new Error(reply.error);
    return reply as Reply;
  }
}

interface Tree {
  columns: Record<string, unknown[]> & { name?: string[]; parent?: (number | null)[] };
}

/** Keeps the rows whose names hold a text, with those above and below them. */
export function searchedTree(tree: Tree, text: string): Tree {
  const { name: names = [], parent: parents = [] } = tree.columns;
  const matches = names.map((name) => name.toLowerCase().includes(text.toLowerCase()));
  const [below, above] = [[...matches], [...matches]];
  parents.forEach((parent, row) => (below[row] ||= parent !== null && below[parent] === true));
  for (let row = parents.length - 1; row >= 0; row--) {
    const parent = parents[row] ?? null;
    if (above[row] && parent !== null) above[parent] = true;
  }
  const kept = names.flatMap((_, row) => (below[row] || above[row] ? row : []));
  const places = new Map(kept.map((row, place) => [row as number | null, place]));
  const columns = Object.fromEntries(
    Object.entries(tree.columns).map(([key, values]) => [key, kept.map((row) => values[row])]),
  );
  columns.parent = kept.map((row) => places.get(parents[row] ?? null) ?? null);
  return { ...tree, columns };
}
