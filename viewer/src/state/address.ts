/** Keeps the view in the page's address and history, and on the server for the next opening. */
import { batch, effect } from "@preact/signals";
import { confined } from "../time/viewport";
import type { Snapshot } from "./kept";
import type { State } from "./state";

/** Raise it when a kept value changes its meaning, and upgrade older ones in `decode`. */
const VERSION = "1";
const SETTLE_MS = 400;
/** A change to these alone is not a step for Back to undo. */
const MINOR = new Set([
  "scroll",
  "search",
  "filter",
  "sql.text",
  "events.search.text",
  "bookmarks",
]);

/** JSON reads better in an address with these swapped for signs that need no escape. */
const SWAPS = Object.entries({ '"': "'", "[": "(", "]": ")" }).flatMap(([a, b]) => [
  [a, b] as const,
  [b, a] as const,
]);
const SWAPPED = new Map(SWAPS);
const swap = (text: string) => text.replace(/["'[\]()]/g, (sign) => SWAPPED.get(sign) ?? sign);
const escape = (text: string) =>
  encodeURIComponent(text).replaceAll("%2C", ",").replaceAll("%3A", ":");

export function encode(snapshot: Snapshot): string {
  const pairs = Object.entries(snapshot).map(
    ([name, json]) => `${escape(name)}=${escape(swap(json))}`,
  );
  return pairs.length > 0 ? `v=${VERSION}&${pairs.join("&")}` : "";
}

/** Null for an address that is not of this version. */
export function decode(text: string): Snapshot | null {
  const { v: version, ...values } = Object.fromEntries(new URLSearchParams(text));
  if (text !== "" && version !== VERSION) return null;
  return Object.fromEntries(Object.entries(values).map(([name, each]) => [name, swap(each)]));
}

/** Opening a link must not cost the user the bookmarks that they had. */
function withBookmarksOf(other: Snapshot, snapshot: Snapshot): Snapshot {
  const all = [other, snapshot].flatMap(({ bookmarks = "[]" }) => {
    try {
      return [JSON.parse(bookmarks) as unknown].flat().map((each) => JSON.stringify(each));
    } catch {
      return [];
    }
  });
  return all.length > 0 ? { ...snapshot, bookmarks: `[${[...new Set(all)].join(",")}]` } : snapshot;
}

export function restore(state: State, snapshot: Snapshot): void {
  batch(() => {
    state.kept.restore(snapshot);
    if (snapshot.view === undefined) return;
    state.view.value = confined(state.view.value, state.trace.value);
    state.following.value = false;
  });
}

/** Shows a view that came from elsewhere, and keeps the user's bookmarks too. */
export function adopt(state: State, snapshot: Snapshot): void {
  restore(state, withBookmarksOf(state.kept.snapshot(), snapshot));
}

/** Forgets all but the bookmarks. */
export const resetView = (state: State) => adopt(state, {});

/** Takes the view from the address, or else as it was `saved`. */
export function restoreAtStart(state: State, saved: string): void {
  const last = decode(saved) ?? {};
  const linked = decode(location.hash.slice(1));
  if (!linked) state.announce("This address is from another version, so its view is not shown");
  if (linked && Object.keys(linked).length > 0) {
    restore(state, withBookmarksOf(last, linked));
  } else if (state.trace.value.window) {
    restore(state, withBookmarksOf(last, {}));
  } else {
    restore(state, last);
    if (Object.keys(last).length > 0) state.announce("The view is as you left it");
  }
}

function current(state: State): Snapshot {
  const snapshot = state.kept.snapshot();
  if (state.following.value && state.trace.value.live) delete snapshot.view;
  return snapshot;
}

/** The address of the view as it is now, even if it has not settled. */
export const addressOf = (state: State) =>
  new URL(`#${encode(current(state))}`, location.href).href;

export function keepAddress(state: State): void {
  let written = current(state);
  let timer = 0;
  const write = (snapshot: Snapshot, isStep: boolean) => {
    const text = encode(snapshot);
    const address = text ? `#${text}` : location.pathname + location.search;
    written = snapshot;
    // A frame shares its history with the notebook around it, whose Back should not end up here.
    history[isStep && parent === window ? "pushState" : "replaceState"](null, "", address);
    return text;
  };
  const save = (view: string) => {
    if (state.trace.value.live || !state.source.capabilities.has("saved-view")) return;
    // Whatever is wrong with the server, the requests that matter more will say so.
    state.source.call("saved-view", { view }).catch(() => undefined);
  };
  const settle = () => {
    const now = current(state);
    const changed = Object.keys({ ...now, ...written }).filter((key) => now[key] !== written[key]);
    if (changed.length === 0) return;
    save(write(now, !changed.every((key) => MINOR.has(key))));
  };

  write(written, false);
  effect(() => {
    current(state);
    clearTimeout(timer);
    if (!state.dragging.value) timer = window.setTimeout(settle, SETTLE_MS);
  });
  addEventListener("popstate", () => {
    const { bookmarks } = current(state);
    const visited = decode(location.hash.slice(1)) ?? {};
    delete visited.bookmarks;
    restore(state, bookmarks ? { ...visited, bookmarks } : visited);
    save(write(current(state), false));
  });
}
