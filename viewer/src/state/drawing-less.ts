/** The settings that leave something off the timeline. */
import { batch } from "@preact/signals";
import type { State } from "./state";

/** What a user might take for missing from the trace. Capped rows and flows have their own signs. */
export function leftOut(state: State): string[] {
  const narrowest = state.narrowestSpan.value;
  const hasSwitches = state.trace.value.sources.some(({ tables }) => tables.context_switches);
  return [
    narrowest > 0 ? `spans under ${narrowest} px` : [],
    state.showLabels.value ? [] : "labels",
    state.showInstants.value ? [] : "instants",
    state.showSwitches.value || !hasSwitches ? [] : "context switches",
  ].flat();
}

export function drawEverything(state: State): void {
  batch(() => {
    state.depthLimit.value = state.narrowestSpan.value = 0;
    state.showLabels.value = state.showInstants.value = true;
    state.showSwitches.value = state.showFlows.value = true;
  });
}
