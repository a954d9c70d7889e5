/** Everything that can be done by key or from the palette. */
import { fitSelection, highlightName, openPanel, scrollBy, select, showAll } from "./actions";
import type { Command } from "./feature";
import type { Search } from "./search";
import type { State } from "./state";

const focus = (id: string) => () => document.querySelector<HTMLInputElement>(id)?.select();

export function ownCommands(state: State, search: Search): Command[] {
  const scroll = (pages: number) => () => scrollBy(state, pages * state.height.value);
  const clear = () => {
    state.area.value = null;
    select(state, null);
    highlightName(state, null);
    search.setText("");
  };
  return [
    { title: "Fit the selection", key: "f", run: () => fitSelection(state) },
    { title: "Show the whole trace", key: "0", run: () => showAll(state) },
    { title: "Search names", key: "/", run: focus("#search") },
    { title: "Next match", key: "n", run: () => search.step("next") },
    { title: "Previous match", key: "p", run: () => search.step("previous") },
    { title: "Filter tracks", key: "t", run: focus("#filter") },
    { title: "First track", key: "home", run: scroll(-Infinity) },
    { title: "Last track", key: "end", run: scroll(Infinity) },
    { title: "Page up", key: "pageup", run: scroll(-0.9) },
    { title: "Page down", key: "pagedown", run: scroll(0.9) },
    { title: "Help", key: "?", run: () => (state.helpOpen.value = true) },
    { title: "Clear the selection and the search", key: "escape", run: clear },
  ];
}

/** Those that can run now. */
export function commandsOf(state: State): Command[] {
  const panels = state.panels.value.map(({ id, title }, index) => ({
    title: `Panel: ${title}`,
    key: index < 9 ? String(index + 1) : undefined,
    run: () => openPanel(state, id),
  }));
  return [...state.features.value.flatMap((feature) => feature.commands ?? []), ...panels].filter(
    (command: Command) => command.enabled?.() ?? true,
  );
}
