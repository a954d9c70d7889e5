/** Which events are hidden, from the list, from the timeline or from both. */
import { batch, computed, signal } from "@preact/signals";
import { keepLoaded, messageOf, type State, type Track } from "../../kit";

export type Facet = "events" | "tasks" | "cpus";
export type Target = "both" | "list" | "timeline";

export const isTask = ({ kind }: Track) => kind === "task" || kind === "thread";

/** A task may have two tracks: one for when it ran, and one for its own spans. */
export const sameTask = (a: Track, b: Track) =>
  a.id === b.id ||
  (a.source_id === b.source_id && a.tid !== null && a.tid === b.tid && a.kind !== b.kind);

/** What to show of all files, or of one. */
export interface Rules extends Record<Facet, (string | number)[]> {
  /** The lists that name what is hidden. The others name all that is shown. */
  hidden: Facet[];
  expression: string;
}

type FileRules = Rules & { source: number };

const NO_RULES: Rules = { events: [], tasks: [], cpus: [], hidden: [], expression: "" };

export const hidesAny = ({ events, tasks, cpus, expression }: Rules) =>
  expression.trim() !== "" || events.length + tasks.length + cpus.length > 0;

function isFileRules(saved: unknown): saved is FileRules {
  const { source, expression, events, tasks, cpus, hidden } = (saved ?? {}) as Partial<FileRules>;
  const hasLists = [events, tasks, cpus, hidden].every(Array.isArray);
  return hasLists && Number.isInteger(source) && typeof expression === "string";
}

export function createFilter(state: State) {
  const lists = {
    events: state.keep<(string | number)[]>("events.names", []),
    tasks: state.keep<(string | number)[]>("events.tasks", []),
    cpus: state.keep<(string | number)[]>("events.cpus", []),
  };
  const hidden = state.keep<Facet[]>("events.hidden", []);
  const expression = state.keep("events.expression", "");
  const byFile = state.keep<FileRules[]>("events.files", [], {
    save: (all) => all,
    load: (saved) => (saved as unknown[]).filter(isFileRules),
  });
  const chosenFile = state.keep<number | null>("events.file", null);
  /** The source whose rules the controls show; null for those that hold for all. */
  const file = computed(() => {
    const { sources } = state.trace.value;
    return sources.length > 1
      ? (sources.find(({ id }) => id === chosenFile.value)?.id ?? null)
      : null;
  });
  const table = state.keep("events.table", "");
  const target = state.keep<Target>("events.target", "both");
  const search = {
    column: state.keep("events.search.column", "name"),
    match: state.keep("events.search.match", "has"),
    text: state.keep("events.search.text", ""),
    /** Whether the rows that do not match leave the list. */
    narrows: state.keep("events.search.narrows", true),
  };

  const common = computed<Rules>(() => ({
    events: lists.events.value,
    tasks: lists.tasks.value,
    cpus: lists.cpus.value,
    hidden: hidden.value,
    expression: expression.value,
  }));
  const rulesOf = (source: number | null): Rules =>
    source === null
      ? common.value
      : (byFile.value.find((each) => each.source === source) ?? NO_RULES);
  const inForce = computed(() => byFile.value.filter(hidesAny));
  const isSet = computed(() => hidesAny(common.value) || inForce.value.length > 0);
  const whole = computed(() => ({
    ...common.value,
    table: table.value,
    files: inForce.value.length > 0 ? inForce.value : undefined,
  }));
  const onTimeline = computed(() => isSet.value && target.value !== "list");
  const chosenTasks = computed(() => {
    const ids = new Set([common.value, ...byFile.value].flatMap(({ tasks }) => tasks));
    return state.trace.value.tracks.filter(({ id }) => ids.has(id));
  });

  function hides(rules: Rules, track: Track): boolean {
    const fails = (facet: Facet, isListed: boolean) =>
      rules[facet].length > 0 && isListed === rules.hidden.includes(facet);
    if (track.kind === "cpu") return fails("cpus", rules.cpus.includes(track.cpu ?? NaN));
    const isChosen = (each: Track) => rules.tasks.includes(each.id) && sameTask(each, track);
    return isTask(track) && fails("tasks", chosenTasks.value.some(isChosen));
  }

  function edit(change: Partial<Rules>): void {
    const source = file.value;
    const rules = { ...rulesOf(source), ...change };
    if (source !== null) {
      const others = byFile.value.filter((each) => each.source !== source);
      byFile.value = [...others, { ...rules, source }];
      return;
    }
    batch(() => {
      lists.events.value = rules.events;
      lists.tasks.value = rules.tasks;
      lists.cpus.value = rules.cpus;
      hidden.value = rules.hidden;
      expression.value = rules.expression;
    });
  }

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
    file,
    chosenFile,
    rulesOf,
    edit,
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
      byFile.value = [];
    },
    hidesTrack: (track: Track) =>
      onTimeline.value && [null, track.source_id].some((each) => hides(rulesOf(each), track)),
  };
}

export type Filter = ReturnType<typeof createFilter>;
