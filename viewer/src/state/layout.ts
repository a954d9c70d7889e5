/** Turns the track tree into a list of entries with heights. Pure; it runs again on any change. */
import type { Description, Layer, LayerKind, Place, Track } from "../data/types";
import { hash } from "../timeline/colors";
import type { ExtraTrack } from "./feature";

export const ROW_HEIGHT = 18;
export const HEADER_HEIGHT = 24;
export const MORE_HEIGHT = 18;
const PADDING = 3;
/** A layer starts with this many rows, unless that would hide only a few. */
const ROW_CAP = 12;
const ROW_CAP_SLACK = 4;
/** With no more tracks than this there is room for twice the rows. */
const FEW_TRACKS = 3;
/** Below the id of any source's heading. */
const FIRST_EXTRA_ID = -10_000;

/** In drawing order. Spans come last because they are the ones that run deep. */
const ROW_HEIGHTS: Record<LayerKind, number> = {
  losses: 14,
  samples: 12,
  instants: 14,
  values: 40,
  spans: ROW_HEIGHT,
};
const KIND_ORDER = Object.keys(ROW_HEIGHTS);

/** A track, an extra track, or the heading of a source when there are several. */
export interface Node {
  /** The track's id; negative for the others. */
  id: number;
  parent: Node | null;
  track: Track | null;
  extra?: ExtraTrack;
  name: string;
  detail: string;
  depth: number;
  layers: Layer[];
  /** How many tracks below this one have something to draw. */
  descendants: number;
}

export interface Tree {
  nodes: Node[];
  byId: Map<number, Node>;
}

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
  lanes: Lane[];
  collapsible: boolean;
  collapsed: boolean;
  /** Rows left out by the cap: 0 once expanded, null where no cap applies. */
  hiddenRows: number | null;
}

export interface Layout {
  entries: Entry[];
  byId: Map<number, Entry>;
  height: number;
}

export interface LayoutOptions {
  filter: string;
  collapsed: ReadonlySet<number>;
  uncapped: ReadonlySet<number>;
}

function naming(track: Track): { name: string; detail: string } {
  const number = track.kind === "process" ? track.pid : track.kind === "thread" ? track.tid : null;
  if (track.name) {
    const isInName = number === null || track.name.split(/[^\w-]/).includes(number);
    return { name: track.name, detail: isInName ? "" : number };
  }
  const kind = track.kind.charAt(0).toUpperCase() + track.kind.slice(1);
  return { name: number === null ? kind : `${kind} ${number}`, detail: "" };
}

const draws = (node: Node) => node.layers.length > 0 || node.extra !== undefined;

/** The tracks that have something to draw in or under them, in display order. */
export function buildTree(
  { tracks, sources }: Pick<Description, "tracks" | "sources">,
  extras: ExtraTrack[] = [],
  isHidden: (track: Track) => boolean = () => false,
): Tree {
  const byId = new Map<number, Node>();
  const add = (node: Omit<Node, "depth" | "descendants">) => {
    const added = { ...node, depth: node.parent ? node.parent.depth + 1 : 0, descendants: 0 };
    byId.set(node.id, added);
    return added;
  };
  const heading = (sourceId: number) => {
    const id = -1 - sourceId;
    if (sources.length < 2) return null;
    if (byId.has(id)) return byId.get(id) ?? null;
    const { name = "Source", format = "" } = sources.find((one) => one.id === sourceId) ?? {};
    return add({ id, parent: null, track: null, name, detail: format, layers: [] });
  };
  const extrasUnder = new Map<number | undefined, ExtraTrack[]>();
  for (const extra of extras) {
    extrasUnder.set(extra.under, [...(extrasUnder.get(extra.under) ?? []), extra]);
  }
  const addExtras = (parent: Node | null) => {
    for (const extra of extrasUnder.get(parent?.id) ?? []) {
      const id = FIRST_EXTRA_ID - hash(extra.key);
      add({ id, parent, track: null, extra, name: extra.name, detail: "", layers: [] });
    }
  };
  addExtras(null);
  const ordered =
    sources.length < 2 ? tracks : tracks.toSorted((a, b) => a.source_id - b.source_id);
  for (const track of ordered) {
    const parent = byId.get(track.parent_id ?? NaN) ?? heading(track.source_id);
    const hidden = isHidden(track);
    const layers = track.layers
      .filter((layer) => !hidden && layer.count > 0 && layer.kind in ROW_HEIGHTS)
      .sort((a, b) => KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind));
    const node = add({ id: track.id, parent, track, layers, ...naming(track) });
    if (!hidden) addExtras(node);
  }
  const nodes = [...byId.values()];
  for (const node of nodes.toReversed()) {
    if (node.parent) node.parent.descendants += node.descendants + Number(draws(node));
  }
  return { nodes: nodes.filter((node) => draws(node) || node.descendants > 0), byId };
}

export const isHeading = ({ node, lanes }: Entry) =>
  (lanes.length === 0 && !node.extra) || (node.track?.kind === "process" && node.descendants > 0);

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

function placeEntry(
  node: Node,
  layers: Layer[],
  top: number,
  folded: boolean,
  cap: { rows: number; lifted: boolean },
) {
  const { track } = node;
  const lanes: Lane[] = [];
  let hiddenRows: number | null = null;
  let y = top + PADDING;
  for (const layer of layers) {
    if (!track) break;
    let rows = folded || layer.kind === "values" ? 1 : Math.max(layer.rows, 1);
    if (rows > cap.rows + ROW_CAP_SLACK) {
      hiddenRows = (hiddenRows ?? 0) + (cap.lifted ? 0 : rows - cap.rows);
      if (!cap.lifted) rows = cap.rows;
    }
    const rowHeight = ROW_HEIGHTS[layer.kind];
    lanes.push({ track, layer, top: y, rows, rowHeight });
    y += rows * rowHeight;
  }
  y += node.extra?.height ?? 0;
  const height = Math.max(HEADER_HEIGHT, y - top + (hiddenRows ? MORE_HEIGHT : PADDING));
  return { node, top, height, lanes, hiddenRows };
}

export function layOut({ nodes }: Tree, options: LayoutOptions): Layout {
  const { matched, leading } = applyFilter(nodes, options.filter);
  const byId = new Map<number, Entry>();
  const crowded = nodes.filter(({ layers }) => layers.length > 0).length > FEW_TRACKS;
  const rowCap = crowded ? ROW_CAP : 2 * ROW_CAP;
  let height = 0;
  for (const node of nodes) {
    const matches = matched.has(node);
    if (!matches && !leading.has(node)) continue;
    if (node.parent && byId.get(node.parent.id)?.collapsed !== false) continue;
    // A group that only leads to a match stays open, or the match could not be seen.
    const collapsible = matches && (node.descendants > 0 || node.layers.some((l) => l.rows > 1));
    const collapsed = collapsible && options.collapsed.has(node.id);
    const cap = { rows: rowCap, lifted: options.uncapped.has(node.id) };
    const placed = placeEntry(node, matches ? node.layers : [], height, collapsed, cap);
    byId.set(node.id, { ...placed, collapsible, collapsed });
    height += placed.height;
  }
  return { entries: [...byId.values()], byId, height };
}

/** The entries that touch `top` to `bottom`, by binary search. */
export function entriesBetween({ entries }: Layout, top: number, bottom: number): Entry[] {
  const firstWhere = (test: (entry: Entry) => boolean) => {
    let [low, high] = [0, entries.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (test(entries[middle] as Entry)) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  return entries.slice(
    firstWhere((entry) => entry.top + entry.height > top),
    firstWhere((entry) => entry.top > bottom),
  );
}

/** Where an extra track draws, in the layout's pixels. */
export const innerBox = ({ top, height }: Entry) => ({
  y: top + PADDING,
  height: height - 2 * PADDING,
});

/** The row on which a place is drawn; null when it is filtered, folded or capped away. */
export function rowOf(layout: Layout, place: Place): { top: number; height: number } | null {
  const lane = layout.byId.get(place.track_id)?.lanes.find((l) => l.layer.name === place.layer);
  if (!lane || place.row >= lane.rows) return null;
  return { top: lane.top + place.row * lane.rowHeight, height: lane.rowHeight };
}
