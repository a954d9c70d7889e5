/** Which events are hidden, from the list, from the timeline or from both. */
import { computed, signal } from "@preact/signals";
import { keepLoaded, messageOf, type State, type Track } from "../../kit";

export type Facet = "events" | "tasks" | "cpus";
export type Target = "both" | "list" | "timeline";

export const isTask = ({ kind }: Track) => kind === "task" || kind === "thread";

/** A task may have two tracks: one for when it ran, and one for its own spans. */
export const sameTask = (a: Track, b: Track) =>
  a.id === b.id ||
  (a.source_id === b.source_id && a.tid !== null && a.tid === b.tid && a.kind !== b.kind);

export function createFilter(state: State) {
  const lists = {
    events: state.keep<(string | number)[]>("events.names", []),
    tasks: state.keep<(string | number)[]>("events.tasks", []),
    cpus: state.keep<(string | number)[]>("events.cpus", []),
  };
  /** The lists that name what is hidden. The others name all that is shown. */
  const hidden = state.keep<Facet[]>("events.hidden", []);
  const expression = state.keep("events.expression", "");
  const table = state.keep("events.table", "");
  const target = state.keep<Target>("events.target", "both");
  const search = {
    column: state.keep("events.search.column", "name"),
    match: state.keep("events.search.match", "has"),
    text: state.keep("events.search.text", ""),
    /** Whether the rows that do not match leave the list. */
    narrows: state.keep("events.search.narrows", true),
  };

  const isSet = computed(
    () => expression.value.trim() !== "" || Object.values(lists).some((l) => l.value.length > 0),
  );
  const whole = computed(() => ({
    events: lists.events.value,
    tasks: lists.tasks.value,
    cpus: lists.cpus.value,
    hidden: hidden.value,
    expression: expression.value,
    table: table.value,
  }));
  const onTimeline = computed(() => isSet.value && target.value !== "list");
  const chosenTasks = computed(() =>
    state.trace.value.tracks.filter(({ id }) => lists.tasks.value.includes(id)),
  );

  const hides = (facet: Facet, isListed: boolean) =>
    lists[facet].value.length > 0 && isListed === hidden.value.includes(facet);

  const listed = (isSearched: boolean) => ({
    ...(target.value === "timeline" ? { table: table.value } : whole.value),
    area: state.scope.value,
    search:
      isSearched && search.text.value
        ? { column: search.column.value, match: search.match.value, text: search.text.value }
        : null,
  });

  const timeline = signal<{ busy: boolean; error?: string }>({ busy: false });
  let isApplied = false;
  const useTiles = (filter: object | null) => {
    if (filter) state.tiles.use({ route: "events/tiles", given: { filter } });
    else if (isApplied) state.tiles.use();
    isApplied = filter !== null;
  };
  keepLoaded(state, "events/graph", () => {
    const filter = onTimeline.value ? whole.value : null;
    timeline.value = { busy: filter !== null };
    return async (abort) => {
      try {
        if (filter) await state.source.call("events/graph", { filter }, abort);
        useTiles(filter);
        timeline.value = { busy: false };
      } catch (error) {
        if (abort.aborted) return;
        useTiles(null);
        timeline.value = { busy: false, error: messageOf(error) };
      }
    };
  });

  return {
    lists,
    hidden,
    expression,
    table,
    target,
    isSet,
    onTimeline,
    timeline,
    search,
    /** The selected area and the search narrow the list alone. */
    forList: computed(() => listed(search.narrows.value)),
    forMatches: computed(() => listed(true)),
    clear() {
      for (const list of Object.values(lists)) list.value = [];
      expression.value = "";
    },
    hidesTrack(track: Track): boolean {
      if (!onTimeline.value) return false;
      if (track.kind === "cpu") return hides("cpus", lists.cpus.value.includes(track.cpu ?? NaN));
      const isChosen = chosenTasks.value.some((each) => sameTask(each, track));
      return isTask(track) && hides("tasks", isChosen);
    },
  };
}

export type Filter = ReturnType<typeof createFilter>;
