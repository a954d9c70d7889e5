import type { Direction, SearchRequest } from "../data/types";
import { reveal } from "./actions";
import { keepLoaded } from "./loaders";
import type { State } from "./state";

const TYPING_DELAY_MS = 150;

/** Counts matches as the user types, and steps through them. */
export class Search {
  /** Steps run one after another, because each starts from the match that the last one found. */
  private steps = Promise.resolve();
  private abort = new AbortController();

  constructor(private readonly state: State) {
    keepLoaded(
      state,
      "search",
      () => {
        const text = state.searchText.value;
        if (!text) return null;
        return async (signal) => {
          const { total } = await state.source.search(this.request(text, "next"), signal);
          state.searchResult.value ??= { total, position: 0, match: null };
        };
      },
      TYPING_DELAY_MS,
    );
  }

  setText(text: string): void {
    if (text === this.state.searchText.value) return;
    this.abort.abort();
    this.abort = new AbortController();
    this.state.searchResult.value = null;
    this.state.searchText.value = text;
  }

  step(direction: Direction): void {
    const { state } = this;
    const { signal } = this.abort;
    const text = state.searchText.value;
    if (!text || !state.source.capabilities.has("search")) return;
    this.steps = this.steps
      .then(async () => {
        const result = await state.source.search(this.request(text, direction), signal);
        state.searchResult.value = result;
        if (result.match) reveal(state, result.match);
      })
      .catch((error: unknown) => {
        if (!signal.aborted) state.report(error);
      });
  }

  /** Starts from the last match, or what was selected since, or else the left edge. */
  private request(text: string, direction: Direction): SearchRequest {
    const { searchResult, selected, selectedId, view } = this.state;
    const match = searchResult.value?.match;
    const from = match && (match.id === selectedId.value ? match : selected.value);
    return from
      ? { text, direction, ts: from.ts, id: from.id }
      : { text, direction, ts: view.value.origin - 1n };
  }
}
