import { Await, type Column, Notice, Table, useRoute, useViewer } from "../../kit";

interface Name {
  name: string;
  count: number;
  total: bigint;
  self: bigint;
  max_dur: bigint;
  share: number;
}

interface Reply {
  names: Name[];
  /** Only where there are too many call paths to tell which calls are recursive. */
  repeats_recursion?: boolean;
}

const TOTAL = { title: "Total time", help: "With what it calls; recursion counts once" };
const SUM = { title: "Sum of calls", help: "A recursive call counts at every level" };

const columnsFor = (reply: Reply): Column<Name>[] => [
  { id: "name", title: "Name", kind: "name", value: (row) => row.name },
  {
    id: "share",
    title: "Share",
    help: "Of all self time",
    kind: "share",
    width: 140,
    value: (row) => row.share,
  },
  { id: "self", title: "Self time", kind: "duration", value: (row) => row.self },
  {
    id: "total",
    ...(reply.repeats_recursion ? SUM : TOTAL),
    kind: "duration",
    value: (row) => row.total,
  },
  { id: "count", title: "Count", kind: "count", value: (row) => row.count },
  { id: "longest", title: "Longest", kind: "duration", value: (row) => row.max_dur, hidden: true },
];

export function Names() {
  const { state, search } = useViewer();
  const loaded = useRoute<Reply>("name-totals", state.scope.value);
  const find = ({ name }: Name) => {
    search.setText(name);
    search.step("next");
  };
  const empty = state.area.value ? (
    <Notice title="No finished span is selected">Widen the area, or make it intersecting.</Notice>
  ) : (
    <Notice title="There are no finished spans to add up">
      The tracks above and the other panels show what the trace holds instead.
    </Notice>
  );
  return (
    <div class="stack summary-names">
      <Await loaded={loaded}>
        {(reply) => (
          <Table
            id="summary"
            label="Names by self time"
            columns={columnsFor(reply)}
            rows={reply.names}
            sort={{ column: "self", descending: true }}
            onActivate={find}
            empty={empty}
          >
            <h2>Where the {state.area.value && "selected "}time went</h2>
          </Table>
        )}
      </Await>
    </div>
  );
}
