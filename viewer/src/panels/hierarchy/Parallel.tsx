import { type ByColumn, useRows } from "../../analysis/replies";
import { type Column, goToItem, Notice, Table, useRoute, useViewer } from "../../kit";
import { figure } from "./columns";
import { ModeChoice, WithModes } from "./controls";

interface Region {
  name: string;
  caller: string | null;
  amplification: number | null;
  imbalance: number | null;
  worst_id: number;
}

const factor = (
  id: "amplification" | "imbalance",
  title: string,
  help: string,
): Column<Region> => ({
  ...figure<Region>(id, title, "number", help),
  render: (row) => row[id]?.toFixed(2) ?? "",
});

const COLUMNS: Column<Region>[] = [
  { id: "name", title: "Region", kind: "name", value: (row) => row.name },
  { id: "caller", title: "Caller", value: (row) => row.caller },
  figure("wall", "Wall", "duration", "The total of its calls"),
  figure("calls", "Calls", "count", "Those that have bodies"),
  figure("serial_calls", "Serial", "count", "Calls whose bodies all stayed on their thread"),
  figure(
    "other_calls",
    "Other calls",
    "count",
    "Those with no bodies, which no figure counts",
    true,
  ),
  figure("work", "Work", "duration", "The total of its bodies, on all threads", true),
  figure("workers", "Workers", "count", "The most threads that one call used"),
  factor("amplification", "Amplification", "Work over wall time: how many threads it keeps busy"),
  figure("efficiency", "Efficiency", "share", "Amplification over workers"),
  factor("imbalance", "Imbalance", "The busiest worker's time over the mean; 1 is even"),
  figure("idle", "Idle", "duration", "The wall time that busy workers would save"),
];

const tagColumns = ({ columns = {} }: ByColumn) =>
  Object.keys(columns)
    .filter((id) => id.startsWith("tag:"))
    .map((id) => figure<Region>(id, id.slice(4), "duration", "Scaled back to wall time"));

export function Parallel() {
  const { state } = useViewer();
  const loaded = useRoute<ByColumn>("parallel", state.scope.value);
  const rows = useRows<Region>(loaded.value);
  return (
    <WithModes loaded={loaded}>
      {(reply) => (
        <Table
          id="parallel"
          label="Parallel regions"
          columns={[...COLUMNS, ...tagColumns(reply)]}
          rows={rows}
          sort={{ column: "wall", descending: true }}
          onActivate={(row) => goToItem(state, row.worst_id)}
          empty={
            <Notice>
              No span here has children on other threads. A selection must include the workers.
            </Notice>
          }
        >
          <ModeChoice />
          <span class="muted">A click goes to the call that lost the most time.</span>
        </Table>
      )}
    </WithModes>
  );
}
