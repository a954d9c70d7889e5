/** The tracks that are worth showing, with the headings and extra tracks among them. Pure. */
import type { Description, Layer, LayerKind, Track } from "../data/types";
import { hash } from "../timeline/colors";
import type { ExtraTrack } from "./feature";

/** In drawing order. Spans come last because they are the ones that run deep. */
const KIND_ORDER: LayerKind[] = ["losses", "samples", "instants", "values", "spans"];
/** Below the id of any source's heading. */
const FIRST_EXTRA_ID = -10_000;

/** A track, an extra track, or the heading of a source when there are several. */
export interface Node {
  /** The track's id; negative for the others. */
  id: number;
  parent: Node | null;
  track: Track | null;
  name: string;
  detail: string;
  depth: number;
  layers: Layer[];
  /** What features draw in it. */
  extras: ExtraTrack[];
  /** How many tracks below this one have something to draw. */
  descendants: number;
}

export interface Tree {
  nodes: Node[];
  byId: Map<number, Node>;
}

export const draws = (node: Node) => node.layers.length + node.extras.length > 0;

export const extraId = (key: string) => FIRST_EXTRA_ID - hash(key);

export function groupBy<Key, Value>(values: Value[], keyOf: (value: Value) => Key) {
  const groups = new Map<Key, Value[]>();
  for (const value of values) {
    const group = groups.get(keyOf(value));
    if (group) group.push(value);
    else groups.set(keyOf(value), [value]);
  }
  return groups;
}

/** A negative id is read as the unsigned one of the same 64 bits. */
export const inHex = (id: string) => `0x${BigInt.asUintN(64, BigInt(id)).toString(16)}`;

function naming(track: Track, hexThreadIds: boolean): { name: string; detail: string } {
  const tid = track.tid !== null && hexThreadIds ? inHex(track.tid) : track.tid;
  const number = track.kind === "process" ? track.pid : track.kind === "thread" ? tid : null;
  if (track.name) {
    const isInName = number === null || track.name.split(/[^\w-]/).includes(number);
    return { name: track.name, detail: isInName ? "" : number };
  }
  const kind = track.kind.charAt(0).toUpperCase() + track.kind.slice(1);
  return { name: number === null ? kind : `${kind} ${number}`, detail: "" };
}

/** A layer of one row belongs above one that may run deep. */
const inDrawingOrder = (a: Layer, b: Layer) =>
  KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind) ||
  Number(a.name === "spans") - Number(b.name === "spans");

/** The tracks that have something to draw in or under them, in display order. */
export function buildTree(
  { tracks, sources }: Pick<Description, "tracks" | "sources">,
  extras: ExtraTrack[] = [],
  isHidden: (track: Track) => boolean = () => false,
  { hexThreadIds = false, showInstants = true } = {},
): Tree {
  const byId = new Map<number, Node>();
  const add = (node: Pick<Node, "id" | "parent" | "name"> & Partial<Node>): Node => {
    const depth = node.parent ? node.parent.depth + 1 : 0;
    const added = {
      track: null,
      detail: "",
      layers: [],
      extras: [],
      descendants: 0,
      depth,
      ...node,
    };
    byId.set(node.id, added);
    return added;
  };
  const roots = groupBy(
    tracks.filter((track) => track.parent_id === null),
    (track) => track.source_id,
  );
  // Sources that are each one track, with a name of its own, need no headings to tell them apart.
  const rootNames = [...roots.values()].flat().map(({ name }) => name);
  const headed =
    roots.size > 1 && (rootNames.length > roots.size || new Set(rootNames).size < roots.size);
  const heading = (sourceId: number) => {
    if (!headed) return null;
    const { name = "Source", format = "" } = sources.find((one) => one.id === sourceId) ?? {};
    return (
      byId.get(-1 - sourceId) ?? add({ id: -1 - sourceId, parent: null, name, detail: format })
    );
  };
  const extrasOf = groupBy(extras, (extra) => extra.under);
  const addExtras = (parent: Node | null) => {
    for (const extra of extrasOf.get(parent?.id) ?? []) {
      if (extra.inline && parent) parent.extras.push(extra);
      else add({ id: extraId(extra.key), parent, extras: [extra], name: extra.name });
    }
  };

  addExtras(null);
  for (const track of headed ? tracks.toSorted((a, b) => a.source_id - b.source_id) : tracks) {
    const parent = byId.get(track.parent_id ?? NaN) ?? heading(track.source_id);
    const node = add({ id: track.id, parent, track, ...naming(track, hexThreadIds) });
    if (isHidden(track)) continue;
    node.layers = track.layers
      .filter((layer) => layer.count > 0 && KIND_ORDER.includes(layer.kind))
      .filter((layer) => showInstants || layer.kind !== "instants")
      .sort(inDrawingOrder);
    addExtras(node);
  }
  const nodes = [...byId.values()];
  for (const node of nodes.toReversed()) {
    if (node.parent) node.parent.descendants += node.descendants + Number(draws(node));
  }
  return { nodes: nodes.filter((node) => draws(node) || node.descendants > 0), byId };
}

/** The node and all above it, outermost first. */
export function lineage(node: Node | null | undefined): Node[] {
  const nodes: Node[] = [];
  for (let above = node; above; above = above.parent) nodes.push(above);
  return nodes.reverse();
}

export const pathOf = (node: Node | null | undefined) =>
  lineage(node)
    .map(({ name }) => name)
    .join(" › ");

/** The nodes under each parent, in the user's order. A node's rank is its position until moved. */
export function siblingsOf({ nodes }: Tree, ranks: ReadonlyMap<number, number>) {
  const groups = [...groupBy(nodes, (node) => node.parent)];
  return new Map(
    groups.map(([parent, children]) => [
      parent,
      children
        .map((node, position) => ({ node, rank: ranks.get(node.id) ?? position }))
        .sort((a, b) => a.rank - b.rank),
    ]),
  );
}
