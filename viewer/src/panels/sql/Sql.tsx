import { useMemo, useRef, useState } from "preact/hooks";
import {
  Check,
  type Column,
  Failure,
  Menu,
  MenuItem,
  Notice,
  PanelBar,
  plural,
  type QueryResult,
  type Scope,
  type State,
  Table,
  useLoaded,
  useRoute,
  useShown,
  useViewer,
} from "../../kit";
import { EXAMPLES } from "./examples";
import { addQueryTrack, ROW_LIMIT } from "./query-tracks";
import { fieldsOf, goToRow, type Row } from "./result";

const FIRST_ROWS = 10_000;

interface SqlTable {
  name: string;
  columns: string[];
  empty: boolean;
}

const query = (state: State, sql: string, area: Scope | null, limit: number, abort?: AbortSignal) =>
  state.source.call<QueryResult>("query", { sql, area, limit }, abort);

function columnsOf({ columns, rows }: QueryResult): Column<Row>[] {
  return columns.map(({ name, numeric }, index) => {
    const longest = Math.max(
      name.length + 2,
      ...rows.slice(0, 200).map((r) => r[index]?.length ?? 4),
    );
    return {
      id: `${index} ${name}`,
      title: name,
      kind: numeric ? "number" : "text",
      width: Math.min(520, 26 + 7.2 * longest),
      value({ [index]: text = null }) {
        if (!numeric || text === null) return text;
        return /^-?\d+$/.test(text) ? BigInt(text) : Number(text.replace("inf", "Infinity"));
      },
      render: ({ [index]: text = null }) =>
        text === null ? (
          <span class="muted">NULL</span>
        ) : (
          <span class="name" title={text.slice(0, 2000)}>
            {text}
          </span>
        ),
    };
  });
}

function Result({ result, sql, area }: { result: QueryResult; sql: string; area: Scope | null }) {
  const { state } = useViewer();
  const columns = useMemo(() => columnsOf(result), [result]);
  const fields = fieldsOf(result);
  const allRows = async () => {
    const all = await query(state, sql, area, ROW_LIMIT);
    if (all.truncated)
      state.announce(`Only ${plural(ROW_LIMIT, "row")}: traceglass query gives all`);
    return all.rows;
  };
  return (
    <Table
      id="query"
      label="Result"
      columns={columns}
      rows={result.rows}
      allRows={result.truncated ? allRows : undefined}
      onActivate={
        fields.ts >= 0 || fields.track >= 0 ? (row) => goToRow(state, fields, row) : undefined
      }
      empty={<Notice>The query gave no rows{area && " in the selected area"}.</Notice>}
    >
      <button disabled={fields.ts < 0} onClick={() => addQueryTrack(state, sql)}>
        Add as a track
      </button>
      <span class="muted name">
        {fields.ts >= 0
          ? "A click on a row goes there."
          : "Select ts to link rows to the timeline."}
      </span>
      {result.truncated && <span class="badge warning">Only the first rows</span>}
    </Table>
  );
}

export function Sql() {
  const { state } = useViewer();
  const listed = useRoute<{ tables: SqlTable[] }>(
    "sql-tables",
    state.source.capabilities.has("sql-tables") ? {} : null,
  );
  const tables = listed.value?.tables.filter(({ empty }) => !empty) ?? [];
  const examples = EXAMPLES.filter(({ table }) => tables.some(({ name }) => name === table));
  const typed = state.keep<string | null>("sql.text", null);
  const text = typeof typed.value === "string" ? typed.value : (examples[0]?.sql ?? "");

  // An object, so that running the same text again counts as a change.
  const [run, setRun] = useState<{ sql: string } | null>(null);
  const follows = state.keep("sql.area", true);
  const hasArea = state.scope.value.start !== undefined;
  // While the panel is hidden, a new area does not start the query again.
  const shownArea = useRef<Scope | null>(null);
  if (useShown()) shownArea.current = follows.value && hasArea ? state.scope.value : null;
  const area = shownArea.current;
  const { value, error, busy } = useLoaded(
    run &&
      (async (signal) => ({
        ...run,
        area,
        result: await query(state, run.sql, area, FIRST_ROWS, signal),
      })),
    [run, area],
  );
  const start = (sql: string) => setRun({ sql: (typed.value = sql) });
  const cancel = () => {
    setRun(null);
    state.announce("The query was cancelled");
  };
  return (
    <div class="panes sql">
      <div class="stack editor">
        <PanelBar>
          <button
            class="primary"
            title="Ctrl+Enter"
            disabled={!text.trim()}
            onClick={() => start(text)}
          >
            Run
          </button>
          {busy ? <button onClick={cancel}>Cancel</button> : <kbd>Ctrl+Enter</kbd>}
          {hasArea && (
            <Check
              label="In the area"
              value={follows.value}
              onChange={(on) => (follows.value = on)}
            />
          )}
          <span class="row-count" />
          <Menu label="Examples" text="Examples">
            {examples.map(({ title, table, sql }) => (
              <MenuItem hint={table} onClick={() => start(sql)}>
                {title}
              </MenuItem>
            ))}
          </Menu>
          <Menu label="Tables" text="Tables">
            {tables.map(({ name, columns }) => (
              <MenuItem
                hint={plural(columns.length, "column")}
                onClick={() => start(`SELECT *\nFROM "${name.replaceAll('"', '""')}"\nLIMIT 100`)}
              >
                {name}
              </MenuItem>
            ))}
          </Menu>
        </PanelBar>
        <textarea
          aria-label="SQL query"
          spellcheck={false}
          value={text}
          onInput={(event) => (typed.value = event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) start(text);
            if (event.key !== "Escape") return;
            if (busy) cancel();
            else event.currentTarget.blur();
          }}
        />
      </div>
      <div class="stack result" aria-busy={busy}>
        {error !== undefined ? (
          <Failure message={error} />
        ) : value ? (
          <Result {...value} />
        ) : (
          <Notice title={busy ? "Running…" : "Run a query, or pick an example"}>
            Times are in nanoseconds. Rows that have a ts link to the timeline, and can become a
            track: of spans with a dur, or of a line with a value.
          </Notice>
        )}
      </div>
    </div>
  );
}
