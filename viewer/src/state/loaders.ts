/** Keeps the state's data in step with the view. None of it starts before the first paint. */
import { batch, effect } from "@preact/signals";
import { type Capability, Unreachable } from "../data/source";
import type { Description } from "../data/types";
import { confined, endingAt, rangeOf, showsAll, wholeTrace } from "../time/viewport";
import type { State } from "./state";

const OVERVIEW_BINS = 600;
/** More arrows than this hide the spans that they are meant to explain. */
export const MAX_FLOWS_IN_VIEW = 60;
const FLOWS_DELAY_MS = 120;
const LIVE_POLL_MS = 500;

type Load = (signal: AbortSignal) => Promise<unknown>;

/** Runs the load that `plan` returns, and aborts it when a signal that `plan` read changes. */
export function keepLoaded(state: State, needs: Capability, plan: () => Load | null, delayMs = 0) {
  if (!state.source.capabilities.has(needs)) return;
  effect(() => {
    const load = state.painted.value ? plan() : null;
    if (!load) return;
    const abort = new AbortController();
    const timer = setTimeout(() => {
      load(abort.signal).catch((error: unknown) => {
        if (!abort.signal.aborted) state.report(error);
      });
    }, delayMs);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  });
}

function loadSelection(state: State): void {
  keepLoaded(state, "item", () => {
    const id = state.selectedId.value;
    // Reading the trace also reloads the item in each generation: an unfinished span may end.
    if (id === null || state.trace.value.tracks.length === 0) {
      state.selected.value = null;
      return null;
    }
    return async (signal) => {
      try {
        const { source } = state;
        const item = await source.item(id, signal);
        if (state.trace.value.finest_level < 0 && source.capabilities.has("fine-extent")) {
          item.fine = await source.call("fine-extent", { id, layer: item.layer }, signal);
        }
        state.selected.value = item;
      } catch (error) {
        // An id from an address may be of another trace, and would fail at every opening.
        if (!signal.aborted && !(error instanceof Unreachable)) state.selectedId.value = null;
        throw error;
      }
    };
  });
}

function loadFlows(state: State): void {
  const plan = (): Load | null => {
    if (!state.showFlows.value || !state.trace.value.counts.flows) {
      state.flowsInView.value = null;
      return null;
    }
    const range = rangeOf(state.view.value);
    return async (signal) =>
      (state.flowsInView.value = await state.source.flows(range, MAX_FLOWS_IN_VIEW, signal));
  };
  keepLoaded(state, "flows", plan, FLOWS_DELAY_MS);
}

function loadOverview(state: State): void {
  keepLoaded(state, "overview", () => {
    if (state.trace.value.tracks.length === 0) return null;
    return async (signal) =>
      (state.overview.value = await state.source.overview(OVERVIEW_BINS, signal));
  });
}

function adopt(state: State, trace: Description): void {
  const before = state.trace.value;
  if (trace.generation === before.generation && trace.live === before.live) return;
  const view = state.view.value;
  const atEnd = showsAll(view, before) ? wholeTrace(trace) : endingAt(trace.end, view.span);
  batch(() => {
    state.trace.value = trace;
    state.view.value = confined(state.following.value ? atEnd : view, trace);
  });
}

/** Polls a growing trace. A problem pauses it until the user tries again. */
async function followLive(state: State): Promise<void> {
  while (state.trace.value.live) {
    await new Promise((resolve) => setTimeout(resolve, LIVE_POLL_MS));
    if (state.problem.value !== null) continue;
    await state.source.describe().then((trace) => adopt(state, trace), state.report);
  }
}

/** Takes the description again, and follows the trace if it has begun to grow. */
export async function refreshTrace(state: State): Promise<void> {
  const wasLive = state.trace.value.live;
  await state.source.describe().then((trace) => adopt(state, trace), state.report);
  if (!wasLive) void followLive(state);
}

/** Clears the problem, and asks again for whatever is missing. */
export function retry(state: State): void {
  state.problem.value = null;
  state.tiles.retry();
  void refreshTrace(state);
}

export function startLoaders(state: State): void {
  loadSelection(state);
  loadFlows(state);
  loadOverview(state);
  void followLive(state);
}
