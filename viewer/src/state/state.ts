/** All view state. Panels and canvases read it, and know nothing of each other. */
import { computed, signal } from "@preact/signals";
import { type DataSource, messageOf, Unreachable } from "../data/source";
import { TileCache } from "../data/tile-cache";
import type { Description, FlowList, Item, SearchResult, TimeRange } from "../data/types";
import { ticksFor } from "../time/ticks";
import { confined, fitted, wholeTrace } from "../time/viewport";
import { buildTree, entriesBetween, layOut } from "./layout";
import { preference, themePreference } from "./preferences";

export type PanelId = "summary" | "details" | "sql" | "diagnostics";

export interface Point {
  x: number;
  y: number;
}

export function createState(source: DataSource, first: Description) {
  const trace = signal(first);
  const view = signal(first.window ? confined(fitted(first.window, 1), first) : wholeTrace(first));
  const width = signal(0);
  const height = signal(0);
  const scroll = signal(0);
  const filter = signal("");
  const collapsed = signal<ReadonlySet<number>>(new Set());
  const uncapped = signal<ReadonlySet<number>>(new Set());
  const problem = signal<string | null>(null);

  const tree = computed(() => buildTree(trace.value));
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

  return {
    // What the user chose.
    view,
    scroll,
    filter,
    collapsed,
    uncapped,
    selectedId: signal<number | null>(null),
    measured: signal<TimeRange | null>(null),
    searchText: signal(""),
    sql: signal(
      "SELECT name, count(*) AS calls,\n  sum(self_dur) AS self_ns, max(dur) AS longest_ns\n" +
        "FROM spans\nGROUP BY name\nORDER BY self_ns DESC",
    ),
    panel: signal<PanelId>("summary"),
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

    // Derived.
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
