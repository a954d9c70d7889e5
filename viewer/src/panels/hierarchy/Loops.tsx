import { CallChoices, callScope, whyNoCalls } from "../../analysis/choices";
import { type ByColumn, type Figures, type Nested, useRows } from "../../analysis/replies";
import {
  type Column,
  formatCount,
  formatDuration,
  goToTime,
  goToTrack,
  Notice,
  type State,
  Swatch,
  useRoute,
  useViewer,
} from "../../kit";
import { figure, spreadColumns, ThreadName } from "./columns";
import { limitOf, ModeChoice, RowLimit, WithModes } from "./controls";
import { TreeTable } from "./TreeTable";

interface LoopRow extends Nested, Figures {
  kind: "thread" | "call" | "loop" | "group" | "others";
  min_repeats: number | null;
  max_repeats: number | null;
  slowest: { iteration: number; ts: bigint; dur: number }[];
  track_id: number;
  start: bigint | null;
  end: bigint | null;
}

const isCall = (row: LoopRow) => row.kind === "call" || row.kind === "loop";
const repeats = (row: LoopRow) => row.kind === "loop" || row.kind === "group";

function Name({ row }: { row: LoopRow }) {
  const counts = [...new Set([row.min_repeats ?? 0, row.max_repeats ?? 0])];
  return (
    <>
      {repeats(row) && <span class="hierarchy-repeats">{counts.map(formatCount).join("–")} ×</span>}
      {isCall(row) && <Swatch name={row.name} />}
      <span class={row.kind === "others" ? "name muted" : "name"} title={row.name}>
        {row.kind === "thread" ? <ThreadName label={row.name} /> : row.name}
      </span>
      {row.unfinished > 0 && <span class="muted hierarchy-note">unfinished</span>}
    </>
  );
}

const columnsFor = (state: State): Column<LoopRow>[] => [
  { id: "name", title: "Name", value: (row) => row.name, render: (row) => <Name row={row} /> },
  figure("start", "Begin", "time", "Of its first call"),
  figure("end", "End", "time", "Of its last call", true),
  figure("count", "Iterations", "count", "In all runs of the loop"),
  figure("total", "Total", "duration", "Of all its iterations"),
  figure("self", "Self", "duration", "Without the rows below it", true),
  ...spreadColumns<LoopRow>("iteration"),
  figure("outliers", "Outliers", "count", "Iterations of over three times the median"),
  {
    id: "slowest",
    title: "Slowest outliers",
    width: 200,
    value: (row) => row.slowest.map(({ iteration }) => `#${iteration}`).join(" ") || null,
    render: (row) =>
      row.slowest.slice(0, 3).map(({ iteration, ts, dur }) => (
        <button
          class="quiet hierarchy-outlier"
          title={`Go to this iteration, which took ${formatDuration(dur)}`}
          onClick={(event) => {
            event.stopPropagation();
            goToTrack(state, row.track_id);
            goToTime(state, ts, BigInt(dur));
          }}
        >
          #{formatCount(iteration)}
        </button>
      )),
  },
];

export function Loops() {
  const { state } = useViewer();
  const loaded = useRoute<ByColumn>("loops", { ...callScope(state), limit: limitOf(state).value });
  const rows = useRows<LoopRow>(loaded.value);
  const whole = rows.reduce((sum, row) => sum + (row.depth === 0 ? row.total : 0), 0);
  return (
    <WithModes loaded={loaded}>
      {() => (
        <TreeTable
          id="loops"
          label="Calls in order, with loops folded"
          columns={columnsFor(state)}
          rows={rows}
          sort={{ column: "start", descending: false }}
          opens={(row) => row.total >= whole / 10 || row === rows[0]}
          nameOf={(row) => (isCall(row) ? row.name : null)}
          empty={<Notice>{whyNoCalls(state)}</Notice>}
        >
          <ModeChoice />
          <CallChoices />
          <RowLimit isCut={rows.some((row) => row.kind === "others")} />
        </TreeTable>
      )}
    </WithModes>
  );
}
