import { useState } from "preact/hooks";
import {
  type Column,
  type Diagnostic,
  Notice,
  plural,
  Prose,
  Table,
  useRoute,
  useViewer,
} from "../../kit";
import { type Damage, Places } from "./Places";

/** `places` are those in the area: null if it has no time, and absent while they are unknown. */
type Row = Diagnostic & { places?: number | null };

const COLUMNS: Column<Row>[] = [
  {
    id: "severity",
    title: "Severity",
    width: 90,
    value: (row) => row.severity,
    render: ({ severity }) => <span class={`badge ${severity}`}>{severity}</span>,
  },
  { id: "code", title: "Code", width: 160, value: (row) => row.code },
  {
    id: "count",
    title: "Count",
    help: "In the whole trace",
    kind: "count",
    value: (row) => row.count,
  },
];
const IN_AREA: Column<Row> = {
  id: "places",
  title: "In the area",
  width: 110,
  value: ({ places }) => places ?? null,
  render({ places }) {
    if (places === undefined) return "";
    return places === null ? <span class="muted">has no time</span> : plural(places, "place");
  },
};
const MESSAGE: Column<Row> = {
  id: "message",
  title: "What happened",
  grows: true,
  value: (row) => row.message,
  render: ({ message }) => (
    <span class="name">
      <Prose text={message} />
    </span>
  ),
};

export function Diagnostics() {
  const { state } = useViewer();
  const { diagnostics } = state.trace.value;
  const [chosen, setChosen] = useState<Row>();
  const canPlace = diagnostics.length > 0 && state.source.capabilities.has("damage");
  const {
    value: damage,
    error,
    busy,
  } = useRoute<Damage>("damage", canPlace ? state.scope.value : null);
  if (diagnostics.length === 0) {
    return (
      <Notice title="The trace was read without any trouble">
        Damage, lost data and anything that had to be assumed would be listed here.
      </Notice>
    );
  }
  const hasArea = state.area.value !== null;
  const all = diagnostics.map((each, at): Row => ({ ...each, places: damage?.in_area[at] }));
  const rows = hasArea ? all.filter(({ places }) => places !== 0) : all;
  const inFull = rows.find(({ message }) => message === chosen?.message) ?? rows[0];
  const elsewhere = all.length - rows.length;
  const notes = [
    elsewhere > 0 && `${plural(elsewhere, "more lies", "more lie")} outside the area.`,
    hasArea &&
      rows.some(({ places }) => places === null) &&
      "What has no time may concern any part of the trace.",
    error && `These are of the whole trace. ${error}`,
  ]
    .filter(Boolean)
    .join(" ");
  return (
    <div class="panes" aria-busy={busy}>
      <div class="stack diagnostics">
        <Table
          id="diagnostics"
          label="Diagnostics"
          columns={[...COLUMNS, ...(hasArea && damage ? [IN_AREA] : []), MESSAGE]}
          rows={rows}
          onActivate={setChosen}
          empty={<Notice>Nothing in the area was damaged or assumed.</Notice>}
        >
          <h2>What was damaged or assumed</h2>
          <span class="name muted" title={notes}>
            {notes}
          </span>
        </Table>
        {inFull && (
          <p class="row-in-full">
            <Prose text={inFull.message} />
          </p>
        )}
      </div>
      {damage?.has_places && <Places damage={damage} />}
    </div>
  );
}
