import { computed, signal } from "@preact/signals";
import { type Bookmark, goToTime, keepLoaded, type State } from "../../kit";
import * as codecs from "../../state/codecs";

/** One that came with the trace cannot be changed. */
export type Shown = Bookmark & { fromFile?: boolean };

export function createBookmarks(state: State) {
  const own = state.keep<readonly Bookmark[]>("bookmarks", [], codecs.bookmarks);
  const fromFile = signal<Shown[]>([]);
  const all = computed<Shown[]>(() =>
    [...own.value, ...fromFile.value].sort((a, b) => Number(a.ts - b.ts)),
  );
  const hasInstants = computed(() => Boolean(state.trace.value.counts.events));

  keepLoaded(state, "bookmarks", () =>
    hasInstants.value && state.placement.value >= 0
      ? async (abort) => {
          const reply = await state.source.call<{ bookmarks: Bookmark[] }>("bookmarks", {}, abort);
          fromFile.value = reply.bookmarks.map((each) => ({ ...each, fromFile: true }));
        }
      : null,
  );

  let visited: Shown | undefined;
  const goTo = (bookmark: Shown) => {
    visited = bookmark;
    goToTime(state, bookmark.ts);
  };
  return {
    all,
    /** The one whose note is being written; it need not have been added yet. */
    editing: signal<Bookmark | null>(null),
    goTo,
    goToNext(): void {
      const next = all.value[(all.value.indexOf(visited as Shown) + 1) % all.value.length];
      if (!next) return state.announce("There are no bookmarks: B adds one");
      goTo(next);
      state.announce(next.note || "Bookmark");
    },
    replace(old: Bookmark, changed: Omit<Bookmark, "ts"> | null) {
      const others = own.value.filter((each) => each !== old);
      own.value = changed ? [...others, { ...changed, ts: old.ts }] : others;
    },
  };
}

export type Bookmarks = ReturnType<typeof createBookmarks>;
