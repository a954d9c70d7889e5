/** What a one-file report leaves out of its trace. */
import {
  type Column,
  type Feature,
  type FileNotes,
  goToTrack,
  openPanel,
  pathOf,
  type State,
  Table,
} from "../../kit";
import "./file.css";

type Thinned = FileNotes["thinned"][number];

function ThinnedTracks({ state, rows }: { state: State; rows: Thinned[] }) {
  const { byId } = state.tree.value;
  const columns: Column<Thinned>[] = [
    { id: "track", title: "Track", value: (row) => pathOf(byId.get(row.track)) },
    { id: "layer", title: "Of", width: 130, value: (row) => row.layer },
    { id: "count", title: "In the trace", kind: "count", width: 110, value: (row) => row.count },
    { id: "kept", title: "Kept", kind: "count", value: (row) => row.kept },
    {
      id: "bucket",
      title: "Detail",
      help: "What lasts at least this long is kept. The rest is summed up in stretches this long",
      kind: "duration",
      value: (row) => row.bucket,
    },
  ];
  return (
    <div class="stack">
      <Table
        id="thinned"
        label="Thinned tracks"
        columns={columns}
        rows={rows}
        onActivate={(row) => goToTrack(state, row.track)}
      >
        <h2>Thinned tracks</h2>
      </Table>
    </div>
  );
}

function Notes({ notes }: { notes: FileNotes }) {
  const isWhole = notes.left_out.length === 0;
  return (
    <section class="file-notes">
      <h2>
        {isWhole ? "Nothing was left out for size" : `Left out to stay under ${notes.budget}`}
      </h2>
      {notes.selection && <p>{notes.selection}</p>}
      <ul>
        {notes.left_out.map((note) => (
          <li>{note}</li>
        ))}
      </ul>
      {!isWhole && (
        <p>
          The figures in the panels are exact: they come from all rows. Zoomed in, grey shows where
          rows are left out. For more detail, make the file again with a larger{" "}
          <code>--max-size</code>, or with <code>--start</code>, <code>--end</code> or{" "}
          <code>--track</code>.
        </p>
      )}
      {notes.plots && <p>{notes.plots}</p>}
      <p class="muted">
        The panels hold answers that were worked out for all that the file covers, and for the
        names, frames and functions that take most time. For other questions, SQL and source text,
        open the trace with <code>traceglass view</code>.
      </p>
    </section>
  );
}

export default (state: State): Feature => {
  const notes = state.trace.peek().one_file;
  if (!notes) return {};
  const Content = () => (
    <div class="panes">
      <Notes notes={notes} />
      {notes.thinned.length > 0 && <ThinnedTracks state={state} rows={notes.thinned} />}
    </div>
  );
  const badge =
    notes.left_out.length > 0 ? "Detail left out" : notes.selection && "Part of a trace";
  return {
    panels: [{ id: "file", title: "This file", order: 95, Content }],
    Toolbar: () =>
      badge && (
        <button class="badge info file-badge" onClick={() => openPanel(state, "file")}>
          {badge}
        </button>
      ),
    ItemDetails: ({ item }) =>
      item.lacks_parent && <p class="muted">Its parent was left out of this file.</p>,
  };
};
