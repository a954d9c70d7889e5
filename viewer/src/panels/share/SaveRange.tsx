/** Saves the selected area, or else what is in view: as a store, or in another tool's format. */
import { useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import {
  copyText,
  Dialog,
  Failure,
  messageOf,
  type Parameters,
  rangeOf,
  type State,
} from "../../kit";
import "./share.css";

const FORMATS: [title: string, use: string, parameters: Parameters][] = [
  ["Chrome JSON", ".json, for chrome://tracing and Perfetto", { to: "chrome-json" }],
  ["Chrome JSON, packed", ".json.gz", { to: "chrome-json", gzip: true }],
  ["Perfetto", ".pftrace", { to: "perfetto" }],
  ["CTF", "a folder, for Trace Compass and babeltrace2", { to: "ctf" }],
  ["easy_profiler", ".prof", { to: "easy_profiler" }],
  ["Folded stacks", ".folded, for flame graph tools", { to: "folded" }],
  ["speedscope", ".speedscope.json", { to: "speedscope" }],
  ["Parquet", "a folder of tables", { to: "parquet" }],
  ["CSV", "a folder of tables", { to: "csv" }],
];

interface Outcome {
  path?: string;
  command?: string;
  omissions?: string[];
  error?: string;
}

export function SaveRange(props: { state: State; asks: boolean; onClose: () => void }) {
  const { state, asks, onClose } = props;
  const abort = useMemo(() => new AbortController(), []);
  const format = useSignal("a new trace");
  const outcome = useSignal<Outcome | null>(asks ? null : {});

  function save(route: string, parameters: Parameters) {
    const scope = state.area.value ? state.scope.value : rangeOf(state.view.value);
    outcome.value = {};
    const bookmarks: unknown = JSON.parse(state.kept.snapshot().bookmarks ?? "[]");
    state.source.call<Outcome>(route, { ...scope, bookmarks, ...parameters }, abort.signal).then(
      (saved) => (outcome.value = saved),
      (error: unknown) => (outcome.value = { error: messageOf(error) }),
    );
  }

  useEffect(() => {
    if (!asks) save("save-range", {});
    return () => abort.abort();
  }, []);

  if (!outcome.value) {
    return (
      <Dialog
        title={`Save ${state.area.value ? "the selection" : "what is in view"} as`}
        onClose={onClose}
      >
        <div class="export-formats">
          {FORMATS.map(([title, use, parameters]) => (
            <button
              onClick={() => {
                format.value = title;
                save("export-range", parameters);
              }}
            >
              {title} <span class="muted">{use}</span>
            </button>
          ))}
        </div>
      </Dialog>
    );
  }
  const { path, command, omissions, error } = outcome.value;
  return (
    <Dialog title={`${path ? "Saved" : "Saving"} as ${format.value}`} onClose={onClose}>
      {error !== undefined ? <Failure message={error} /> : <code>{path ?? "Writing…"}</code>}
      {omissions && (
        <div class="export-omissions">
          {omissions.length
            ? "The format could not hold everything as it was:"
            : "Nothing was left out."}
          <ul>
            {omissions.map((line) => (
              <li>{line}</li>
            ))}
          </ul>
        </div>
      )}
      {path && (
        <footer>
          <button onClick={() => copyText(command ?? path)}>
            {command ? "Copy the command that opens it" : "Copy the path"}
          </button>
        </footer>
      )}
    </Dialog>
  );
}
