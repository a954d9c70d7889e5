/** Everything that can be done by key or from the palette. */
import { UNIT_NAMES } from "../time/units";
import { rangeOf } from "../time/viewport";
import { timeUnderPointer } from "../timeline/hit";
import * as act from "./actions";
import { drawEverything } from "./drawing-less";
import type { Command } from "./feature";
import type { Search } from "./search";
import type { State } from "./state";
import { resetTracks, togglePin } from "./track-actions";

const focus = (id: string) => () => document.querySelector<HTMLInputElement>(id)?.select();
const grouped = (group: string, commands: Command[]) =>
  commands.map((each) => ({ ...each, group }));

function moving(state: State, search: Search): Command[] {
  const scroll = (pages: number) => () => act.scrollBy(state, pages * state.height.value);
  return grouped("Move", [
    { title: "Fit the selection", key: "f", run: () => act.fitSelection(state) },
    { title: "Show the whole trace", key: "0", run: () => act.showAll(state) },
    { title: "Search names", key: "/", run: focus("#search") },
    { title: "Next match", key: "n", run: () => search.step("next") },
    { title: "Previous match", key: "p", run: () => search.step("previous") },
    { title: "First track", key: "home", run: scroll(-Infinity) },
    { title: "Last track", key: "end", run: scroll(Infinity) },
    { title: "Page up", key: "pageup", run: scroll(-0.9) },
    { title: "Page down", key: "pagedown", run: scroll(0.9) },
    { title: "Follow live", enabled: () => state.trace.value.live, run: () => act.follow(state) },
  ]);
}

function selecting(state: State, search: Search): Command[] {
  const { area, selected } = state;
  const clear = () => {
    area.value = state.visitedTrack.value = null;
    act.select(state, null);
    act.highlightName(state, null);
    search.setText("");
  };
  return grouped("Select", [
    {
      title: "Select the span's area, or the view's",
      key: "e",
      run() {
        const item = selected.value;
        const own = item && { ...act.extentOf(state, item), tracks: [item.track_id], strict: true };
        act.selectArea(state, own ?? rangeOf(state.view.value));
      },
    },
    {
      title: "Strict or intersecting area",
      key: "q",
      enabled: () => area.value !== null,
      run: () => (area.value &&= { ...area.value, strict: !area.value.strict }),
    },
    { title: "Clear the selection and the search", key: "escape", run: clear },
  ]);
}

function marking(state: State): Command[] {
  const { a, b } = state.markers;
  const place = (which: "a" | "b"): Command => ({
    title: `Set marker ${which.toUpperCase()}`,
    key: `shift+${which}`,
    run: () => act.setMarker(state, which, timeUnderPointer(state)),
  });
  return grouped("Mark", [
    place("a"),
    place("b"),
    { title: "Markers on the selection's ends", key: "m", run: () => act.markSelection(state) },
    { title: "Remove the markers", key: "shift+m", run: () => (a.value = b.value = null) },
  ]);
}

export const unitsOffered = (state: State) =>
  UNIT_NAMES.filter((name) => name !== "cycles" || state.cycle.value);

function arranging(state: State): Command[] {
  const flip = (setting: { value: boolean }) => () => (setting.value = !setting.value);
  const nextUnit = () => {
    const names = unitsOffered(state);
    state.unit.value = names[(names.indexOf(state.unit.value) + 1) % names.length] ?? "auto";
    state.announce(`Unit: ${state.unit.value}`);
  };
  return grouped("Arrange", [
    { title: "Filter tracks", key: "t", run: focus("#filter") },
    {
      title: "Pin or unpin the selection's track",
      key: "shift+p",
      enabled: () => state.selected.value !== null,
      run: () => state.selected.value && togglePin(state, state.selected.value.track_id),
    },
    { title: "Collapse all tracks", run: () => act.collapseAll(state) },
    { title: "Expand all tracks", run: () => (state.collapsed.value = new Set()) },
    { title: "Reset the tracks", run: () => resetTracks(state) },
    { title: "Next unit of time", key: "u", run: nextUnit },
    ...unitsOffered(state).map((name) => ({
      title: `Unit: ${name}`,
      run: () => (state.unit.value = name),
    })),
    { title: "Enlarge or shrink the panel", key: "z", run: () => act.togglePanelSize(state) },
    { title: "Hide or show the panel", key: "shift+z", run: flip(state.panelOpen) },
    { title: "Show or hide flows", run: flip(state.showFlows) },
    { title: "Show or hide labels", run: flip(state.showLabels) },
    { title: "Draw everything", run: () => drawEverything(state) },
    { title: "Decimal or hexadecimal thread ids", run: flip(state.hexThreadIds) },
    { title: "Use or ignore the trace's own colours", run: flip(state.ownColors) },
    {
      title: "Switch between the light and dark themes",
      run: () => (state.theme.value = state.theme.value === "dark" ? "light" : "dark"),
    },
    { title: "Settings", key: "mod+,", run: () => (state.dialog.value = "settings") },
    { title: "All commands", key: "mod+k", run: () => (state.dialog.value = "commands") },
    { title: "Help", key: "?", run: () => (state.dialog.value = "help") },
  ]);
}

export function ownCommands(state: State, search: Search): Command[] {
  return [
    ...moving(state, search),
    ...selecting(state, search),
    ...marking(state),
    ...arranging(state),
  ];
}

/** Those that can run now. */
export function commandsOf(state: State): Command[] {
  const panels = state.panels.value.map(({ id, title }, index) => ({
    title: `Panel: ${title}`,
    key: index < 9 ? String(index + 1) : undefined,
    run: () => act.openPanel(state, id),
  }));
  return [...state.features.value.flatMap((feature) => feature.commands ?? []), ...panels].filter(
    (command: Command) => command.enabled?.() ?? true,
  );
}
