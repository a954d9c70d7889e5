/** Turns the track tree into a list of entries with heights. Pure; it runs again on any change. */
import type { Layer, LayerKind, Place, Track } from "../data/types";
import { firstWhere } from "./bisect";
import type { ExtraTrack } from "./feature";
import { draws, type Node, siblingsOf, type Tree } from "./tree";

export const ROW_HEIGHT = 18;
export const HEADER_HEIGHT = 24;
export const MORE_HEIGHT = 18;
const PADDING = 3;
/** A layer starts with this many rows, unless that would hide only a few. */
const ROW_CAP = 12;
const ROW_CAP_SLACK = 4;
/** With no more tracks than this there is room for twice the rows. */
const FEW_TRACKS = 3;
const LOWEST_PLOT = 14;

const ROW_HEIGHTS: Record<LayerKind, number> = {
  losses: 14,
  samples: 12,
  instants: 14,
  values: 40,
  spans: ROW_HEIGHT,
};

export interface Lane {
  track: Track;
  layer: Layer;
  top: number;
  rows: number;
  rowHeight: number;
}

export interface Entry {
  node: Node;
  top: number;
  height: number;
  indent: number;
  lanes: Lane[];
  extras: { extra: ExtraTrack; top: number; height: number }[];
  collapsible: boolean;
  collapsed: boolean;
  /** Rows left out by the cap: 0 once expanded, null where no cap applies. */
  hiddenRows: number | null;
}

export interface Layout {
  entries: Entry[];
  byId: Map<number, Entry>;
  height: number;
  /** Of the pinned tracks, which come first. */
  pinnedHeight: number;
}

export interface LayoutOptions {
  filter: string;
  collapsed: ReadonlySet<number>;
  uncapped: ReadonlySet<number>;
  pinned?: readonly number[];
  ranks?: ReadonlyMap<number, number>;
  heights?: ReadonlyMap<number, number>;
  /** Takes the place of the usual cap on rows, unless it is 0. */
  depthLimit?: number;
}

export const isHeading = ({ node, lanes, extras }: Entry) =>
  lanes.length + extras.length === 0 || (node.track?.kind === "process" && node.descendants > 0);

/** `matched` are the nodes that match or lie under one that does; `leading` lie above those. */
function applyFilter(nodes: Node[], filter: string) {
  const text = filter.trim().toLowerCase();
  const matched = new Set<Node | null>();
  const leading = new Set<Node | null>();
  for (const node of nodes) {
    if (matched.has(node.parent) || `${node.name} ${node.detail}`.toLowerCase().includes(text)) {
      matched.add(node);
    }
  }
  for (const node of nodes.toReversed()) {
    if ((matched.has(node) || leading.has(node)) && !matched.has(node.parent)) {
      leading.add(node.parent);
    }
  }
  return { matched, leading };
}

/** A height that the user chose goes to the plots of a track, or else to more or fewer rows. */
function sizeFor(node: Node, height: number | undefined): { plot?: number; rows?: number } {
  if (height === undefined) return {};
  let [room, plots] = [height - 2 * PADDING, 0];
  for (const { kind, name, rows } of node.layers) {
    if (kind === "values") plots++;
    else if (name !== "spans") room -= ROW_HEIGHTS[kind] * Math.max(rows, 1);
  }
  for (const extra of node.extras) {
    if (node.track) room -= extra.height;
    else plots++;
  }
  const depth = node.layers.find(({ name }) => name === "spans")?.rows;
  if (depth === undefined) return { plot: Math.max(LOWEST_PLOT, Math.floor(room / (plots || 1))) };
  const rows = Math.floor((room - plots * ROW_HEIGHTS.values) / ROW_HEIGHT);
  return { rows: rows < depth ? Math.max(1, rows - 1) : rows };
}

function placeEntry(node: Node, top: number, folded: boolean, cap: number, options: LayoutOptions) {
  const { track } = node;
  const size = sizeFor(node, options.heights?.get(node.id));
  const lifted = size.rows === undefined && options.uncapped.has(node.id);
  const chosen = size.rows ?? Math.floor(options.depthLimit ?? 0);
  const [most, slack] = chosen > 0 ? [chosen, 0] : [cap, ROW_CAP_SLACK];
  let y = top + PADDING;
  const extras = node.extras.map((extra) => {
    const height = track ? extra.height : (size.plot ?? extra.height);
    return { extra, top: (y += height) - height, height };
  });
  const lanes: Lane[] = [];
  let hiddenRows: number | null = null;
  for (const layer of node.layers) {
    if (!track) break;
    let rows = folded || layer.kind === "values" ? 1 : Math.max(layer.rows, 1);
    if (rows > most + slack) {
      hiddenRows = (hiddenRows ?? 0) + (lifted ? 0 : rows - most);
      if (!lifted) rows = most;
    }
    const rowHeight = (layer.kind === "values" && size.plot) || ROW_HEIGHTS[layer.kind];
    lanes.push({ track, layer, top: y, rows, rowHeight });
    y += rows * rowHeight;
  }
  const height = Math.max(HEADER_HEIGHT, y - top + (hiddenRows ? MORE_HEIGHT : PADDING));
  return { top, height, lanes, extras, hiddenRows };
}

export function layOut(tree: Tree, options: LayoutOptions): Layout {
  const { matched, leading } = applyFilter(tree.nodes, options.filter);
  const children = siblingsOf(tree, options.ranks ?? new Map());
  const pinned = new Set(options.pinned);
  const rowCap = tree.nodes.filter(draws).length > FEW_TRACKS ? ROW_CAP : 2 * ROW_CAP;
  const byId = new Map<number, Entry>();
  let height = 0;

  const under = (parent: Node | null, indent: number) =>
    (children.get(parent) ?? [])
      .filter(({ node }) => !pinned.has(node.id))
      .map(({ node }) => ({ node, indent }));
  const place = (roots: { node: Node; indent: number }[], filtered: boolean) => {
    const waiting = roots.toReversed();
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      const { node, indent } = next;
      const matches = !filtered || matched.has(node);
      if (!matches && !leading.has(node)) continue;
      // A group that only leads to a match stays open, or the match could not be seen.
      const collapsible = matches && (node.descendants > 0 || node.layers.some((l) => l.rows > 1));
      const collapsed = collapsible && options.collapsed.has(node.id);
      const drawn = matches ? node : { ...node, layers: [], extras: [] };
      const placed = placeEntry(drawn, height, collapsed, rowCap, options);
      byId.set(node.id, { ...placed, node, indent, collapsible, collapsed });
      height += placed.height;
      if (!collapsed) for (const child of under(node, indent + 1).reverse()) waiting.push(child);
    }
  };

  const pins = [...pinned].flatMap((id) => tree.byId.get(id) ?? []);
  place(
    pins.map((node) => ({ node, indent: 0 })),
    false,
  );
  const pinnedHeight = height;
  place(under(null, 0), true);
  return { entries: [...byId.values()], byId, height, pinnedHeight };
}

/** The entries that touch `top` to `bottom`, by binary search. */
export function entriesBetween({ entries }: Layout, top: number, bottom: number): Entry[] {
  return entries.slice(
    firstWhere(entries, (entry) => entry.top + entry.height > top),
    firstWhere(entries, (entry) => entry.top > bottom),
  );
}

/** The row on which a place is drawn; null when it is filtered, folded or capped away. */
export function rowOf(layout: Layout, place: Place): { top: number; height: number } | null {
  const lane = layout.byId.get(place.track_id)?.lanes.find((l) => l.layer.name === place.layer);
  if (!lane || place.row >= lane.rows) return null;
  return { top: lane.top + place.row * lane.rowHeight, height: lane.rowHeight };
}
