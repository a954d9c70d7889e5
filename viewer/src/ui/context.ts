import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { toJson } from "../data/http";
import { messageOf, type Parameters } from "../data/source";
import type { Search } from "../state/search";
import type { State } from "../state/state";

export interface Viewer {
  state: State;
  search: Search;
}

export const ViewerContext = createContext<Viewer | null>(null);

export function useViewer(): Viewer {
  const viewer = useContext(ViewerContext);
  if (!viewer) throw new Error("A panel was rendered outside the viewer.");
  return viewer;
}

export const ShownContext = createContext(true);

/** Whether the panel that this is part of is the one on show. */
export const useShown = () => useContext(ShownContext);

/** Most routes read every span, so a growing trace is analysed far less often than it is drawn. */
const LIVE_REFRESH_MS = 2000;

export interface Loaded<Value> {
  /** The latest value, which stays while the next one loads. */
  value?: Value;
  error?: string;
  busy: boolean;
}

/** Loads again when `keys` change, and aborts what is no longer wanted. Null loads nothing. */
export function useLoaded<Value>(
  load: ((signal: AbortSignal) => Promise<Value>) | null,
  keys: unknown[],
): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({ busy: false });
  useEffect(() => {
    const abort = new AbortController();
    const settle = (result: Omit<Loaded<Value>, "busy">) => {
      if (!abort.signal.aborted) setLoaded({ ...result, busy: false });
    };
    setLoaded(({ value }) => ({ value, busy: load !== null }));
    load?.(abort.signal).then(
      (value) => settle({ value }),
      (error: unknown) => settle({ error: messageOf(error) }),
    );
    return () => abort.abort();
  }, keys);
  return loaded;
}

/**
 * A route's reply to `given`, or nothing for null. It asks again when the parameters' contents
 * change or the trace grows, but not before the timeline is drawn nor while its panel is hidden.
 */
export function useRoute<Reply>(route: string, given: Parameters | null): Loaded<Reply> {
  const { state } = useViewer();
  const active = useShown() && state.painted.value;
  const newest = state.trace.value.generation;
  const [generation, setGeneration] = useState(newest);
  const key = `${route} ${generation} ${toJson(given)}`;
  const answered = useRef("");
  const wanted = given !== null && (active || answered.current === key);
  const load = async (signal: AbortSignal) => {
    const reply = await state.source.call<Reply>(route, given ?? {}, signal);
    answered.current = key;
    return reply;
  };
  const loaded = useLoaded(wanted ? load : null, [key, wanted]);
  const behind = generation !== newest && active && !loaded.busy;
  useEffect(() => {
    if (!behind) return;
    const delay = state.trace.value.live ? LIVE_REFRESH_MS : 0;
    const timer = setTimeout(() => setGeneration(state.trace.value.generation), delay);
    return () => clearTimeout(timer);
  }, [behind, generation]);
  return given === null ? { busy: false } : loaded;
}
