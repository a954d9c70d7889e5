import { useState } from "preact/hooks";
import { type Column, type Diagnostic, Notice, Table, useViewer } from "../../kit";

const COLUMNS: Column<Diagnostic>[] = [
  {
    id: "severity",
    title: "Severity",
    width: 90,
    value: (row) => row.severity,
    render: ({ severity }) => <span class={`badge ${severity}`}>{severity}</span>,
  },
  { id: "code", title: "Code", width: 200, value: (row) => row.code },
  { id: "count", title: "Count", kind: "count", value: (row) => row.count },
  { id: "message", title: "What happened", grows: true, value: (row) => row.message },
];

export function Diagnostics() {
  const { diagnostics } = useViewer().state.trace.value;
  const [chosen, setChosen] = useState<Diagnostic>();
  if (diagnostics.length === 0) {
    return (
      <Notice title="The trace was read without any trouble">
        Damage, lost data and anything that had to be assumed would be listed here.
      </Notice>
    );
  }
  return (
    <div class="stack">
      <Table
        id="diagnostics"
        label="Diagnostics"
        columns={COLUMNS}
        rows={diagnostics}
        onActivate={setChosen}
      >
        <h2>What was damaged or assumed</h2>
      </Table>
      <p class="row-in-full">{(chosen ?? diagnostics[0])?.message}</p>
    </div>
  );
}
