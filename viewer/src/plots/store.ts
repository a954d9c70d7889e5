/** Keeps the list of plots, and what each draws, in step with the server and the view. */
import { computed, effect, signal } from "@preact/signals";
import { sourceOfTrack } from "../files/rebasing";
import { type Item, keepLoaded, type Parameters, select, type State } from "../kit";
import { binsFor, covers, Screen } from "./screen";
import { type DrawReply, type Hit, OWN_TRACK, type Plot } from "./types";

const BUSY_POLL_MS = 150;
const WATCH_POLL_MS = 700;

interface ListReply {
  busy: boolean;
  watching: boolean;
  plots: Plot[];
}

export interface OneFile {
  source: number;
  label: string;
}

interface Origins {
  plugins: string[];
  recipes: Recipe[];
}

/** A plot that the user chose. The address keeps these, since the server forgets them. */
interface Recipe extends Partial<OneFile> {
  key: string;
  kind: string;
  words: string[];
  on: string[];
}

const isTexts = (value: unknown) =>
  Array.isArray(value) && value.every((each) => typeof each === "string");

function isRecipe(value: unknown): value is Recipe {
  const { key, kind, words, on } = (value ?? {}) as Partial<Recipe>;
  return isTexts([key, kind]) && isTexts(words) && isTexts(on);
}

export interface Picked extends Hit {
  plot: Plot;
  track: number;
}

export const laneKey = (plot: Plot, track: number) => `plot ${track} ${plot.key}`;

/** A row of a table that is not drawn has an id but cannot be looked up, and is left out. */
export async function lookUp(state: State, ids: number[]): Promise<Item[]> {
  const { signal } = new AbortController();
  const found = await Promise.allSettled(ids.map((id) => state.source.item(id, signal)));
  return found.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
}

export class Plots {
  readonly all = signal<Plot[]>([]);
  readonly hidden;
  /** The files in which a plot is switched off. */
  readonly off;
  /** Each with only the tracks that it is drawn on. */
  readonly shown = computed(() =>
    this.all.value
      .filter(({ key, dormant }) => !dormant && !this.hidden.value.includes(key))
      .flatMap((plot) => {
        const tracks = plot.tracks.filter((each) => this.isOnIn(plot.key, sourceOfTrack(each)));
        return tracks.length === 0 && plot.tracks.length > 0 ? [] : [{ ...plot, tracks }];
      }),
  );
  /** The plugin files that a saved session names, and those of them that the server lacks. */
  readonly pluginsUsed;
  readonly unloaded = signal<string[]>([]);
  readonly screens = signal<ReadonlyMap<string, Screen>>(new Map());
  /** The shape that was clicked last. */
  readonly picked = signal<Picked | null>(null);
  readonly pickedPlaces = signal<Item[]>([]);
  /** Those whose screens are out of date, each with its tracks in sight. */
  readonly behind = computed(() => this.findBehind());

  private readonly recipes;
  /** By key, each as JSON: those that this page has given to the server. */
  private readonly sent = new Map<string, string>();
  private readonly fetching = new Set<string>();
  private readonly settled = signal(0);
  private timer = 0;
  private asked = 0;

  constructor(private readonly state: State) {
    this.hidden = state.keep<string[]>("plots.hidden", []);
    this.off = state.keep<{ key: string; source: number }[]>("plots.off", [], {
      save: (all) => all,
      load: (saved) => (saved as []).filter((each: unknown) => each instanceof Object),
    });
    this.pluginsUsed = state.keep<string[]>("plots.plugins", [], {
      save: (all) => all,
      load: (saved) => (isTexts(saved) ? saved : []),
    });
    this.recipes = state.keep<Recipe[]>("plots.chosen", [], {
      save: (all) => all,
      load: (saved) => (saved as unknown[]).filter(isRecipe),
    });
  }

  start(): void {
    const { state } = this;
    const generation = computed(() => state.trace.value.generation);
    const canAsk = computed(() => state.painted.value && state.problem.value === null);
    effect(() => {
      if (canAsk.value && generation.value >= 0) void this.refresh();
    });
    effect(() => {
      if (canAsk.value && state.source.capabilities.has("plots/add")) this.send(this.recipes.value);
    });
    effect(() => {
      if (!canAsk.value || this.settled.value < 0) return;
      for (const [plot, tracks] of this.behind.value) void this.fetchScreen(plot, tracks);
    });
    effect(() => {
      if (state.placement.value >= 0) this.picked.value = null;
    });
    keepLoaded(state, "plots/origins", () => {
      const used = this.pluginsUsed.value;
      this.unloaded.value = [];
      if (used.length === 0) return null;
      return async (abort) => {
        const { plugins } = await state.source.call<Origins>("plots/origins", {}, abort);
        this.unloaded.value = used.filter((each) => !plugins.includes(each));
      };
    });
  }

  /** For a saved session: kept values that also hold what the command line gave. */
  async origins(): Promise<{ plugins: string[]; kept: Record<string, string> }> {
    const given = await this.state.source.call<Origins>("plots/origins", {});
    const plugins = [...new Set([...this.pluginsUsed.value, ...given.plugins])];
    const recipes = new Map([...given.recipes, ...this.recipes.value].map((r) => [r.key, r]));
    const lists = Object.entries({
      "plots.plugins": plugins,
      "plots.chosen": [...recipes.values()],
    });
    const filled = lists.filter(([, list]) => list.length > 0);
    return {
      plugins,
      kept: Object.fromEntries(filled.map(([name, list]) => [name, JSON.stringify(list)])),
    };
  }

  isOnIn(key: string, source: number): boolean {
    return !this.off.value.some((each) => each.key === key && each.source === source);
  }

  showIn(key: string, source: number, isShown: boolean): void {
    const others = this.off.value.filter((each) => each.key !== key || each.source !== source);
    this.off.value = isShown ? others : [...others, { key, source }];
  }

  /** Asks for the list, and goes on asking while the server may change it. */
  async refresh(): Promise<void> {
    const asked = ++this.asked;
    clearTimeout(this.timer);
    try {
      const reply = await this.state.source.call<ListReply>("plots/list", {});
      if (asked !== this.asked) return;
      if (JSON.stringify(reply.plots) !== JSON.stringify(this.all.peek())) {
        this.all.value = reply.plots;
      }
      if (reply.busy || reply.watching) {
        const delay = reply.busy ? BUSY_POLL_MS : WATCH_POLL_MS;
        this.timer = window.setTimeout(() => void this.refresh(), delay);
      }
    } catch (error) {
      this.state.report(error);
    }
  }

  async add(kind: string, words: string[], on: string[], file?: OneFile): Promise<void> {
    const given = { kind, words, on, ...file };
    const { key } = await this.state.source.call<{ key: string }>("plots/add", given);
    const recipe = { key, ...given };
    this.sent.set(key, JSON.stringify(recipe));
    this.recipes.value = [...this.recipes.value.filter((each) => each.key !== key), recipe];
    this.show(key, true);
    await this.refresh();
  }

  remove({ key }: Plot): void {
    this.sent.delete(key);
    this.recipes.value = this.recipes.value.filter((each) => each.key !== key);
    this.change("plots/remove", { key });
  }

  /** Selects the shape's last event, and outlines the other. */
  async pick(picked: Picked): Promise<void> {
    this.picked.value = picked;
    const items = await lookUp(this.state, picked.ids);
    if (this.picked.peek() !== picked) return;
    this.pickedPlaces.value = items;
    select(this.state, items.at(-1)?.id ?? null);
  }

  show(key: string, isShown: boolean): void {
    const others = this.hidden.value.filter((each) => each !== key);
    this.hidden.value = isShown ? others : [...others, key];
    if (isShown && this.all.peek().some((plot) => plot.key === key && plot.dormant)) {
      this.change("plots/wake", { key });
    }
  }

  private change(route: string, given: Parameters): void {
    this.state.source.call(route, given).then(() => this.refresh(), this.state.report);
  }

  /** Brings the server in step with an address that was opened, or gone back to. */
  private send(recipes: Recipe[]): void {
    for (const key of this.sent.keys()) {
      if (recipes.some((each) => each.key === key)) continue;
      this.sent.delete(key);
      this.change("plots/remove", { key });
    }
    for (const recipe of recipes) {
      if (this.sent.get(recipe.key) === JSON.stringify(recipe)) continue;
      this.sent.set(recipe.key, JSON.stringify(recipe));
      this.change("plots/add", { ...recipe });
    }
  }

  private findBehind(): [Plot, number[]][] {
    const { state } = this;
    const ready = this.shown.value.filter((plot) => plot.ready);
    if (ready.length === 0) return [];
    const nodes = state.visibleEntries.value.map(({ node }) => node);
    const bins = binsFor(state.view.value, state.width.value);
    return ready.flatMap((plot): [Plot, number[]][] => {
      const tracks = nodes.flatMap(({ extras: [extra], track }) => {
        if (track) return plot.height === 0 && plot.tracks.includes(track.id) ? [track.id] : [];
        const under = extra?.under ?? OWN_TRACK;
        return extra?.key === laneKey(plot, under) ? [under] : [];
      });
      const had = this.screens.value.get(plot.key);
      const isCurrent =
        had?.version === plot.version &&
        covers(had.bins, bins) &&
        tracks.every((track) => had.tracks.has(track));
      return isCurrent || tracks.length === 0 ? [] : [[plot, tracks]];
    });
  }

  /** One request at a time for each plot, so that a slow one holds up no other. */
  private async fetchScreen({ key, version }: Plot, tracks: number[]): Promise<void> {
    if (this.fetching.has(key)) return;
    this.fetching.add(key);
    const bins = binsFor(this.state.view.peek(), this.state.width.peek());
    try {
      const reply = await this.state.source.call<DrawReply>("plots/draw", { key, tracks, ...bins });
      const known = new Set(this.all.peek().map((plot) => plot.key));
      const kept = [...this.screens.peek()].filter(([each]) => known.has(each));
      const screen = new Screen(version, bins, new Set(tracks), reply);
      this.screens.value = new Map([...kept, [key, screen]]);
      if (reply.failed) await this.refresh();
    } catch (error) {
      this.state.report(error);
    }
    this.fetching.delete(key);
    this.settled.value++;
  }
}

const stores = new WeakMap<State, Plots>();

export function plotsOf(state: State): Plots {
  const plots = stores.get(state) ?? new Plots(state);
  stores.set(state, plots);
  return plots;
}
