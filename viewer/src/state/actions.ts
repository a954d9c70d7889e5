/** What the user can do to the view, whether by pointer, key or panel. */
import { batch, type Signal } from "@preact/signals";
import type { Item, Place, TimeRange } from "../data/types";
import * as viewport from "../time/viewport";
import { rowOf } from "./layout";
import type { Area, Marker, State } from "./state";
import { lineage } from "./tree";

/** A revealed span narrower than this is zoomed to fill REVEAL_FILL of the width. */
const REVEAL_MIN_PIXELS = 40;
const REVEAL_FILL = 0.3;
const FIT_FILL = 0.9;
/** An instant has no width to fit, so the view closes in on it by this factor. */
const INSTANT_ZOOM = 20;

export function setView(state: State, wanted: viewport.Viewport): void {
  const trace = state.trace.value;
  const view = viewport.confined(wanted, trace);
  batch(() => {
    state.view.value = view;
    state.following.value = trace.live && viewport.shareOf(view, trace.end) <= 1;
  });
}

export function zoom(state: State, share: number, factor: number): void {
  setView(state, viewport.zoomed(state.view.value, share, factor, state.trace.value));
}

export function pan(state: State, pixels: number): void {
  setView(state, viewport.panned(state.view.value, pixels / Math.max(state.width.value, 1)));
}

export function showAll(state: State): void {
  setView(state, viewport.wholeTrace(state.trace.value));
}

export function follow(state: State): void {
  setView(state, viewport.endingAt(state.trace.value.end, state.view.value.span));
}

export function scrollTo(state: State, y: number): void {
  state.scroll.value = viewport.clamp(y, 0, state.maxScroll.value);
}

export function scrollBy(state: State, pixels: number): void {
  scrollTo(state, Math.min(state.scroll.value, state.maxScroll.value) + pixels);
}

export function toggleIn(ids: Signal<ReadonlySet<number>>, id: number): void {
  const changed = new Set(ids.value);
  if (!changed.delete(id)) changed.add(id);
  ids.value = changed;
}

/** Folds or caps a track, and keeps it on screen when it shrinks. */
export function toggleTrack(state: State, ids: Signal<ReadonlySet<number>>, id: number): void {
  toggleIn(ids, id);
  const entry = state.layout.value.byId.get(id);
  if (entry) scrollTo(state, Math.min(state.top.value, entry.top));
}

export function collapseAll(state: State): void {
  const roots = state.tree.value.nodes.filter((node) => !node.parent?.track && node.track);
  // Folding a lone process would leave one line, so its threads are folded instead.
  const nodes = roots.length > 1 ? roots : state.tree.value.nodes.filter((node) => node.parent);
  state.collapsed.value = new Set(nodes.map(({ id }) => id));
}

export function togglePanelSize(state: State): void {
  state.panelEnlarged.value = !state.panelEnlarged.value;
  state.panelOpen.value = true;
}

export function openPanel(state: State, panel: string): void {
  state.panel.value = panel;
  state.panelOpen.value = true;
}

/** The details take the place of the summary only: any other panel is one that the user chose. */
export function select(state: State, id: number | null): void {
  batch(() => {
    state.selectedId.value = id;
    if (id === null) {
      if (state.panel.value === "details" && !state.area.value) state.panel.value = "summary";
    } else if (state.panel.value === "summary") {
      openPanel(state, "details");
    }
  });
}

export function selectArea(state: State, area: (TimeRange & Partial<Area>) | null): void {
  state.area.value = area && {
    start: area.start,
    end: area.end,
    tracks: area.tracks ?? null,
    strict: area.strict ?? false,
  };
}

/** Dims all but the spans and instants of exactly this name. Null dims nothing. */
export function highlightName(state: State, name: string | null): void {
  state.highlighted.value = name ?? "";
}

export function setMarker(state: State, which: "a" | "b", marker: Marker | null): void {
  state.markers[which].value = marker && {
    ts: marker.ts,
    fraction: marker.fraction,
    id: marker.id,
  };
}

/** Puts A and B on the ends of the selected item, or else of the area. */
export function markSelection(state: State): void {
  const item = state.selected.value;
  const range = item ? extentOf(state, item) : state.area.value;
  if (!range) return state.announce("Select a span or an area first");
  const { fraction = 0, length = null } = item?.fine ?? {};
  const end =
    length === null ? { ts: range.end } : { ts: range.start, fraction: fraction + length };
  setMarker(state, "a", { ts: range.start, fraction, id: item?.id });
  setMarker(state, "b", end);
}

export function goToMarkers(state: State, [first, second]: (Marker | null)[]): void {
  if (!first) return;
  const [start, end] = second && second.ts < first.ts ? [second, first] : [first, second];
  goToTime(state, start.ts, end && end.ts - start.ts);
}

/** Fits a stretch of time. Without a length, it only brings the time into view. */
export function goToTime(state: State, ts: bigint, dur?: bigint | null): void {
  const share = viewport.shareOf(state.view.value, ts);
  if (dur) fitRange(state, { start: ts, end: ts + dur });
  else if (share < 0 || share > 1) setView(state, viewport.placing(ts, 0.5, state.view.value.span));
  state.following.value = false;
}

/** Selects the span or instant with that id, and brings it into view. */
export function goToItem(state: State, id: number): void {
  state.source
    .item(id, new AbortController().signal)
    .then((item) => reveal(state, item), state.report);
}

/** Shows a stretch of time between the markers, which narrows no panel as an area would. */
export function pointOut(state: State, ts: bigint, dur?: bigint | null): void {
  const margin = dur ? dur / 4n : 0n;
  batch(() => {
    goToTime(state, ts - margin, dur && dur + 2n * margin);
    setMarker(state, "a", { ts });
    setMarker(state, "b", dur ? { ts: ts + dur } : null);
  });
}

function unfold(state: State, trackId: number): void {
  const path = new Set(lineage(state.tree.value.byId.get(trackId)).map(({ id }) => id));
  state.collapsed.value = new Set([...state.collapsed.value].filter((id) => !path.has(id)));
}

/** Unfolds a track and scrolls to it. */
export function goToTrack(state: State, trackId: number): void {
  unfold(state, trackId);
  if (!state.tree.value.nodes.some(({ id }) => id === trackId)) return;
  if (!state.layout.value.byId.has(trackId)) state.filter.value = "";
  const entry = state.layout.value.byId.get(trackId);
  if (!entry) return;
  scrollToRows(state, entry, 0.25);
  state.visitedTrack.value = trackId;
}

/** If they are out of sight, puts them that share of the way down the scrolling tracks. */
function scrollToRows(
  state: State,
  { top, height }: { top: number; height: number },
  share: number,
) {
  const fixed = state.fixedHeight.value;
  const y = top - state.top.value;
  if (top >= fixed && (y < fixed || y + height > state.height.value)) {
    scrollTo(state, top - fixed - share * (state.height.value - fixed));
  }
}

/** Where a place is drawn to. An unfinished span has an end only if its parent does. */
export function endOf(place: Place | Item): bigint | null {
  if (place.dur !== null) return place.ts + place.dur;
  return "parent" in place && place.parent ? endOf(place.parent) : null;
}

export function extentOf(state: State, place: Place): TimeRange {
  const end = endOf(place) ?? state.trace.value.end;
  // A span shorter than a nanosecond has a `dur` of 0, but is no instant.
  const isBrief =
    end === place.ts && place.layer !== "events" && state.trace.value.finest_level < 0;
  return { start: place.ts, end: isBrief ? end + 1n : end };
}

export function fitRange(state: State, range: TimeRange): void {
  const closer = viewport.placing(range.start, 0.5, state.view.value.span / INSTANT_ZOOM);
  setView(state, range.end > range.start ? viewport.fitted(range, FIT_FILL) : closer);
}

/** Zooms to the selected item, or else to the selected area. */
export function fitSelection(state: State): void {
  const item = state.selected.value;
  if (item) {
    scrollToPlace(state, item);
    fitRange(state, extentOf(state, item));
  } else if (state.area.value) {
    fitRange(state, state.area.value);
  }
}

/** Unfolds and scrolls until its row is in sight. */
export function scrollToPlace(state: State, place: Place): void {
  const row = () => rowOf(state.layout.value, place);
  if (!row()) unfold(state, place.track_id);
  if (!state.layout.value.byId.get(place.track_id)?.lanes.length) state.filter.value = "";
  if (!row()) {
    state.uncapped.value = new Set([...state.uncapped.value, place.track_id]);
    state.heights.value = new Map([...state.heights.value].filter(([id]) => id !== place.track_id));
  }
  const found = row();
  if (found) scrollToRows(state, found, 0.5);
}

/** Selects a place and brings it into view, moving no more than it must. */
export function reveal(state: State, place: Place): void {
  batch(() => {
    select(state, place.id);
    scrollToPlace(state, place);
    const view = state.view.value;
    const range = extentOf(state, place);
    const length = Number(range.end - range.start);
    const [left, right] = [viewport.shareOf(view, range.start), viewport.shareOf(view, range.end)];
    if (length === 0) {
      const closeEnough = viewport.wholeTrace(state.trace.value).span / INSTANT_ZOOM;
      if (view.span > closeEnough || left < 0 || left > 1) {
        setView(state, viewport.placing(place.ts, 0.5, Math.min(view.span, closeEnough)));
      }
    } else if ((right - left) * state.width.value < REVEAL_MIN_PIXELS) {
      setView(state, viewport.fitted(range, REVEAL_FILL));
    } else if (left < 0 || right > 1) {
      setView(state, viewport.fitted(range, Math.min(right - left, FIT_FILL)));
    }
    state.following.value = false;
  });
}
