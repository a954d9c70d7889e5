import { useState } from "preact/hooks";
import type { QueryResult } from "../../data/types";
import { plural } from "../../time/format";
import { useLoaded, useViewer } from "../../ui/context";
import { Failure, Notice } from "../../ui/controls";

const ROW_LIMIT = 1000;

function ResultTable({ result: { columns, rows } }: { result: QueryResult }) {
  const align = (column: number) => (columns[column]?.numeric ? "number" : "");
  return (
    <table>
      <thead>
        <tr>
          {columns.map(({ name }, column) => (
            <th class={align(column)}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {row.map((cell, column) => (
              <td class={align(column)}>{cell ?? <span class="muted">NULL</span>}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Editor({ onRun }: { onRun: () => void }) {
  const { state } = useViewer();
  return (
    <textarea
      aria-label="SQL query"
      spellcheck={false}
      value={state.keep("sql", "SELECT name, count(*) AS calls FROM spans GROUP BY name").value}
      onInput={(event) =>
        (state.keep("sql", "SELECT name, count(*) AS calls FROM spans GROUP BY name").value =
          event.currentTarget.value)
      }
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) onRun();
        if (event.key === "Escape") event.currentTarget.blur();
      }}
    />
  );
}

export function Sql() {
  const { state } = useViewer();
  // An object, so that running the same text again counts as a change.
  const [run, setRun] = useState<{ sql: string } | null>(null);
  const { value, error, busy } = useLoaded(
    run && ((signal) => state.source.query(run.sql, ROW_LIMIT, signal)),
    [run],
  );
  const start = () =>
    setRun({
      sql: state.keep("sql", "SELECT name, count(*) AS calls FROM spans GROUP BY name").value,
    });
  const rows = value && `${value.truncated ? "The first " : ""}${plural(value.rows.length, "row")}`;
  return (
    <div class="sql">
      <div class="editor">
        <Editor onRun={start} />
        <div class="run">
          <button class="primary" onClick={start}>
            Run
          </button>
          <kbd>Ctrl+Enter</kbd>
          <output class="muted">{busy ? "Running…" : rows}</output>
          {busy && <button onClick={() => setRun(null)}>Cancel</button>}
        </div>
      </div>
      <div class="result" aria-busy={busy}>
        {error !== undefined ? (
          <Failure message={error} />
        ) : value ? (
          <ResultTable result={value} />
        ) : (
          <Notice>
            The tables are spans, events, counters, flows, samples, losses, tracks, diagnostics and
            metadata. Times are in nanoseconds.
          </Notice>
        )}
      </div>
    </div>
  );
}
