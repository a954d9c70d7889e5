/** All view state. Panels and canvases read it, and know nothing of each other. */
import { computed, effect, signal } from "@preact/signals";
import { type DataSource, messageOf, Unreachable } from "../data/source";
import { TileCache } from "../data/tile-cache";
import type { Description, FlowList, Item, SearchResult, TimeRange } from "../data/types";
import { ticksFor } from "../time/ticks";
import { UNIT_NAMES, type UnitName, units } from "../time/units";
import { confined, fitted, wholeTrace } from "../time/viewport";
import { ownColors } from "../timeline/colors";
import * as codecs from "./codecs";
import type { Feature } from "./feature";
import { Kept } from "./kept";
import { entriesBetween, layOut } from "./layout";
import { preference, themePreference } from "./preferences";
import { buildTree } from "./tree";

const ANNOUNCEMENT_MS = 3500;
/** Pinned tracks that need more of the screen than this scroll with the rest. */
const MOST_FIXED = 0.7;

export interface Area extends TimeRange {
  /** Null for all of them. */
  tracks: readonly number[] | null;
  /** Whether a span must lie wholly inside, or need only touch the range. */
  strict: boolean;
}

/** The selected area as a route's parameters. It is empty while nothing is selected. */
export type Scope = Partial<TimeRange> & { tracks?: readonly number[]; strict?: boolean };

export interface Marker {
  ts: bigint;
  /** Of a nanosecond, after `ts`. */
  fraction?: number;
  /** The row that it sits on. */
  id?: number;
}

export interface Bookmark {
  ts: bigint;
  note: string;
  /** As 0xRRGGBB. Without one it has the theme's. */
  color?: number | null;
}

export interface Point {
  x: number;
  y: number;
}

export function createState(source: DataSource, first: Description) {
  const trace = signal(first);
  const kept = new Kept();
  const keep = kept.keep.bind(kept);
  const opening = first.window ? confined(fitted(first.window, 1), first) : wholeTrace(first);
  const view = keep("view", opening, codecs.viewport);
  const width = signal(0);
  const height = signal(0);
  const scroll = keep("scroll", 0);
  const filter = keep("filter", "");
  const collapsed = keep<ReadonlySet<number>>("collapsed", new Set(), codecs.idSet);
  const uncapped = keep<ReadonlySet<number>>("uncapped", new Set(), codecs.idSet);
  const pinned = keep<readonly number[]>("pinned", [], codecs.idList);
  const ranks = keep<ReadonlyMap<number, number>>("ranks", new Map(), codecs.numberById);
  const heights = keep<ReadonlyMap<number, number>>("heights", new Map(), codecs.numberById);
  const markers = { a: keep("a", null, codecs.marker), b: keep("b", null, codecs.marker) };
  const selected = signal<Item | null>(null);
  const area = keep("area", null, codecs.area);
  const dragging = signal(false);
  const announcement = signal("");
  const problem = signal<string | null>(null);
  const moves = signal(0);

  const hexThreadIds = preference("hex-thread-ids", false);
  const drawing = {
    /** The rows that a track starts with; 0 leaves it to the layout. */
    depthLimit: preference("depth-limit", 0),
    /** Spans narrower than this many pixels are not drawn. */
    narrowestSpan: preference("narrowest-span", 0),
    showLabels: preference("labels", true),
    showInstants: preference("instants", true),
    showSwitches: preference("switches", true),
    showFlows: preference("flows", true),
  };

  const installed = signal<Feature[]>([]);
  const applicable = computed(() =>
    installed.value.filter((feature) => feature.applies?.(trace.value) ?? true),
  );
  const supports = ({ needs = [] }: Feature) =>
    needs.every((need) => source.capabilities.has(need));
  const features = computed(() => applicable.value.filter(supports));
  const panels = computed(() =>
    applicable.value
      .flatMap((feature) =>
        (feature.panels ?? []).map((panel) => ({ ...panel, supported: supports(feature) })),
      )
      .sort((a, b) => a.order - b.order),
  );

  let scope: Scope = {};
  const tree = computed(() =>
    buildTree(
      trace.value,
      features.value.flatMap((feature) => feature.tracks?.() ?? []),
      (track) => features.value.some((feature) => feature.hidesTrack?.(track)),
      { hexThreadIds: hexThreadIds.value, showInstants: drawing.showInstants.value },
    ),
  );
  const layout = computed(() =>
    layOut(tree.value, {
      filter: filter.value,
      collapsed: collapsed.value,
      uncapped: uncapped.value,
      pinned: pinned.value,
      ranks: ranks.value,
      heights: heights.value,
      depthLimit: drawing.depthLimit.value,
    }),
  );
  const maxScroll = computed(() => Math.max(0, layout.value.height - height.value));
  const top = computed(() => Math.round(Math.max(0, Math.min(scroll.value, maxScroll.value))));
  const fixedHeight = computed(() => {
    const { pinnedHeight } = layout.value;
    return pinnedHeight <= MOST_FIXED * height.value ? pinnedHeight : 0;
  });
  const fixedEntries = computed(() => entriesBetween(layout.value, 0, fixedHeight.value - 1));
  const scrolledEntries = computed(() =>
    entriesBetween(layout.value, top.value + fixedHeight.value, top.value + height.value),
  );

  // Each core may have a clock of its own, so cycles are those of the selection's source.
  const clocked = computed(() => {
    const own = tree.value.byId.get(selected.value?.track_id ?? NaN)?.track?.source_id;
    const sources = trace.value.sources.filter(({ cycle_length }) => cycle_length);
    return sources.find(({ id }) => id === own) ?? sources[0];
  });
  const cycle = computed(() => {
    const { cycle_length: length, cycle_zero: zero } = clocked.value ?? {};
    return length ? { length, zero: zero ?? 0 } : null;
  });
  const unit = keep<UnitName>("unit", cycle.value ? "cycles" : "auto", codecs.oneOf(UNIT_NAMES));
  effect(() => {
    units.value = { name: unit.value, cycle: cycle.value, fine: first.finest_level < 0 };
  });

  const report = (error: unknown) => {
    problem.value =
      error instanceof Unreachable ? error.message : `A request failed: ${messageOf(error)}`;
  };

  let announced = 0;
  const announce = (text: string) => {
    announcement.value = text;
    clearTimeout(announced);
    announced = window.setTimeout(() => (announcement.value = ""), ANNOUNCEMENT_MS);
  };

  return {
    kept,
    /** A signal that joins the address. Name it after its panel, as in "flame.mode". */
    keep,

    // What the user chose.
    view,
    scroll,
    filter,
    collapsed,
    uncapped,
    pinned,
    ranks,
    heights,
    unit,
    selectedId: keep("item", null, codecs.maybeNumber),
    area,
    /** The name whose calls stand out. */
    highlighted: keep("name", ""),
    markers,
    searchText: keep("search", ""),
    panel: keep("panel", "summary"),
    panelOpen: signal(true),
    panelEnlarged: signal(false),
    dialog: signal<"help" | "commands" | "settings" | null>(null),
    following: signal(first.live && !first.window),

    // Choices that outlast the page.
    theme: themePreference(),
    hexThreadIds,
    ...drawing,
    ownColors,
    wheelZooms: preference("wheel-zooms", true),
    panelHeight: preference("panel-height", Math.min(420, Math.round(innerHeight * 0.33))),
    namesWidth: preference("names-width", 230),

    // The screen: the size of the track canvas, and the pointer on it.
    width,
    height,
    /** Whether an area is being dragged out. */
    dragging,
    /** The track that a link led to last. */
    visitedTrack: signal<number | null>(null),
    pointer: signal<Point | null>(null),
    /** Whether every visible tile is drawn, and whether that has ever been so. */
    drawn: signal(false),
    painted: signal(false),

    // What the source gave.
    source,
    trace,
    tiles: new TileCache(source, report),
    selected,
    searchResult: signal<SearchResult | null>(null),
    flowsInView: signal<FlowList | null>(null),
    overview: signal<number[]>([]),
    problem,
    report,
    announcement,
    /** Shows a short message, and has a screen reader say it. */
    announce,

    // What the folders of `panels/` add.
    installed,
    features,
    panels,

    // Derived.
    /** Follows `area`, but only once a drag has ended. */
    scope: computed(() => {
      if (dragging.value) return scope;
      return (scope = area.value ? { ...area.value, tracks: area.value.tracks ?? undefined } : {});
    }),
    /** How often this page has moved a file in time. */
    moves,
    /** Changes when a file is moved in time, but not with each step of a growing trace. */
    placement: computed(() => (trace.value.live ? moves.value : trace.value.generation)),
    tree,
    layout,
    maxScroll,
    /** The layout's y at the top of the canvas. */
    top,
    /** The pinned tracks stay in this much of the canvas, and the others scroll under them. */
    fixedHeight,
    fixedEntries,
    scrolledEntries,
    visibleEntries: computed(() => [...fixedEntries.value, ...scrolledEntries.value]),
    screenY: (y: number) => (y < fixedHeight.value ? y : y - top.value),
    layoutY: (y: number) => (y < fixedHeight.value ? y : y + top.value),
    areaTracks: computed(() => (area.value?.tracks ? new Set(area.value.tracks) : null)),
    /** From marker A to marker B. */
    markerGap: computed(() => {
      const [a, b] = [markers.a.value, markers.b.value];
      if (!a || !b) return null;
      const fraction = (b.fraction ?? 0) - (a.fraction ?? 0);
      return fraction === 0 ? b.ts - a.ts : Number(b.ts - a.ts) + fraction;
    }),
    cycle,
    ticks: computed(() => ticksFor(view.value, trace.value.start, width.value)),
  };
}

export type State = ReturnType<typeof createState>;
