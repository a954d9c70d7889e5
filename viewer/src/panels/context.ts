import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { messageOf } from "../data/source";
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
