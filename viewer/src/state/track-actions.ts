/** Arranging the tracks. */
import type { Entry } from "./layout";
import type { State } from "./state";
import { type Node, siblingsOf } from "./tree";
import { clamp } from "../time/viewport";

const HEIGHTS = { least: 24, most: 2000 };

export function togglePin(state: State, id: number): void {
  const others = state.pinned.value.filter((each) => each !== id);
  state.pinned.value = state.pinned.value.includes(id) ? others : [...others, id];
}

/** The tracks among which a track can move, in their order. */
export function peersOf(state: State, node: Node): Node[] {
  const pinned = state.pinned.value;
  const peers = pinned.includes(node.id)
    ? pinned.flatMap((id) => state.tree.value.byId.get(id) ?? [])
    : (siblingsOf(state.tree.value, state.ranks.value).get(node.parent) ?? [])
        .map((each) => each.node)
        .filter(({ id }) => !pinned.includes(id));
  return peers.filter(({ id }) => state.layout.value.byId.has(id));
}

/** Puts a track before one of its peers, or after them all. */
export function moveTrack(state: State, node: Node, before: Node | undefined): void {
  if (before === node) return;
  if (state.pinned.value.includes(node.id)) {
    const others = state.pinned.value.filter((id) => id !== node.id);
    state.pinned.value = others.toSpliced(
      before ? others.indexOf(before.id) : Infinity,
      0,
      node.id,
    );
    return;
  }
  const ranked = siblingsOf(state.tree.value, state.ranks.value).get(node.parent) ?? [];
  const position = before ? ranked.findIndex((each) => each.node === before) : ranked.length;
  const [above, below] = [ranked[position - 1]?.rank, ranked[position]?.rank];
  const rank = ((above ?? (below ?? 0) - 2) + (below ?? (above ?? 0) + 2)) / 2;
  state.ranks.value = new Map(state.ranks.value).set(node.id, rank);
}

export function stepTrack(state: State, node: Node, step: -1 | 1): void {
  const peers = peersOf(state, node);
  const position = peers.indexOf(node);
  if (peers[position + step]) moveTrack(state, node, peers[position + (step > 0 ? 2 : -1)]);
}

/** Null gives the track its natural height again. */
export function resizeTrack(state: State, { node }: Entry, height: number | null): void {
  const heights = new Map(state.heights.value);
  if (height === null) heights.delete(node.id);
  else heights.set(node.id, Math.round(clamp(height, HEIGHTS.least, HEIGHTS.most)));
  state.heights.value = heights;
}

/** The ids of these tracks and of all under them, as far as they have rows of their own. */
export function withDescendants(state: State, nodes: Node[]): number[] {
  const chosen = new Set<Node | null>(nodes);
  const all = state.tree.value.nodes.filter((node) => {
    if (node.parent && chosen.has(node.parent)) chosen.add(node);
    return chosen.has(node) && node.layers.length > 0;
  });
  return all.map(({ id }) => id);
}

export function resetTracks(state: State): void {
  state.pinned.value = [];
  state.ranks.value = state.heights.value = new Map();
  state.collapsed.value = state.uncapped.value = new Set();
  state.filter.value = "";
}
