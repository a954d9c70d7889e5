/** All view state. Panels and canvases read it, and know nothing of each other. */
import { computed, signal } from "@preact/signals";
import { type DataSource, messageOf, Unreachable } from "../data/source";
import { TileCache } from "../data/tile-cache";
import type { Description, FlowList, Item, SearchResult, TimeRange } from "../data/types";
import { ticksFor } from "../time/ticks";
import { confined, fitted, wholeTrace } from "../time/viewport";
import * as codecs from "./codecs";
import type { Feature } from "./feature";
import { Kept } from "./kept";
import { buildTree, entriesBetween, layOut } from "./layout";
import { preference, themePreference } from "./preferences";

const ANNOUNCEMENT_MS = 3500;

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
  const area = keep("area", null, codecs.area);
  const dragging = signal(false);
  const announcement = signal("");
  const problem = signal<string | null>(null);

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
    ),
  );
  const layout = computed(() =>
    layOut(tree.value, {
      filter: filter.value,
      collapsed: collapsed.value,
      uncapped: uncapped.value,
    }),
  );
  const maxScroll = computed(() => Math.max(0, layout.value.height - height.value));
  const top = computed(() => Math.round(Math.min(scroll.value, maxScroll.value)));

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
    selectedId: keep("item", null, codecs.maybeNumber),
    area,
    /** The name whose calls stand out. */
    highlighted: keep("name", ""),
    markers: { a: keep("a", null, codecs.marker), b: keep("b", null, codecs.marker) },
    searchText: keep("search", ""),
    panel: keep("panel", "summary"),
    panelOpen: signal(true),
    helpOpen: signal(false),
    following: signal(first.live && !first.window),

    // Choices that outlast the page.
    theme: themePreference(),
    showFlows: preference("flows", true),
    wheelZooms: preference("wheel-zooms", true),
    panelHeight: preference("panel-height", Math.min(260, Math.round(innerHeight * 0.27))),
    namesWidth: preference("names-width", 230),

    // The screen: the size of the track canvas, and the pointer on it.
    width,
    height,
    /** Whether an area is being dragged out. */
    dragging,
    pointer: signal<Point | null>(null),
    /** Whether every visible tile is drawn, and whether that has ever been so. */
    drawn: signal(false),
    painted: signal(false),

    // What the source gave.
    source,
    trace,
    tiles: new TileCache(source, report),
    selected: signal<Item | null>(null),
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
    tree,
    layout,
    maxScroll,
    /** The layout's y at the top of the canvas. */
    top,
    visibleEntries: computed(() =>
      entriesBetween(layout.value, top.value, top.value + height.value),
    ),
    ticks: computed(() => ticksFor(view.value, trace.value.start, width.value)),
  };
}

export type State = ReturnType<typeof createState>;
