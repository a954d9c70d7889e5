/** What the user can do to the view, whether by pointer, key or panel. */
import { batch, type Signal } from "@preact/signals";
import type { Item, Place, TimeRange } from "../data/types";
import * as viewport from "../time/viewport";
import { lineage, rowOf } from "./layout";
import type { PanelId, State } from "./state";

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

export function openPanel(state: State, panel: PanelId): void {
  state.panel.value = panel;
  state.panelOpen.value = true;
}

export function select(state: State, id: number | null): void {
  batch(() => {
    state.selectedId.value = id;
    state.measured.value = null;
    if (id !== null) openPanel(state, "details");
    else if (state.panel.value === "details") state.panel.value = "summary";
  });
}

/** Where a place is drawn to. An unfinished span has an end only if its parent does. */
export function endOf(place: Place | Item): bigint | null {
  if (place.dur !== null) return place.ts + place.dur;
  return "parent" in place && place.parent ? endOf(place.parent) : null;
}

function extentOf(state: State, place: Place): TimeRange {
  return { start: place.ts, end: endOf(place) ?? state.trace.value.end };
}

export function fitRange(state: State, range: TimeRange): void {
  const closer = viewport.placing(range.start, 0.5, state.view.value.span / INSTANT_ZOOM);
  setView(state, range.end > range.start ? viewport.fitted(range, FIT_FILL) : closer);
}

/** Zooms to the measured range, or else to the selected item. */
export function fitSelection(state: State): void {
  const item = state.selected.value;
  if (state.measured.value) {
    fitRange(state, state.measured.value);
  } else if (item) {
    scrollToPlace(state, item);
    fitRange(state, extentOf(state, item));
  }
}

function scrollToPlace(state: State, place: Place): void {
  const row = () => rowOf(state.layout.value, place);
  if (!row()) {
    const path = new Set(lineage(state.tree.value.byId.get(place.track_id)).map(({ id }) => id));
    state.collapsed.value = new Set([...state.collapsed.value].filter((id) => !path.has(id)));
  }
  if (!state.layout.value.byId.get(place.track_id)?.lanes.length) state.filter.value = "";
  if (!row()) state.uncapped.value = new Set([...state.uncapped.value, place.track_id]);
  const found = row();
  if (!found) return;
  const y = found.top - state.top.value;
  if (y < 0 || y + found.height > state.height.value) {
    scrollTo(state, found.top - state.height.value / 2);
  }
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
