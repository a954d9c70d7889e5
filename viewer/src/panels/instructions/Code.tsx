/** The source or the assembly of one function, each line with its cycles. */
import { useMemo } from "preact/hooks";
import { Choice, type Column, goToItem, Table, useViewer } from "../../kit";
import { countColumns, usedColumns } from "./columns";
import { type Annotation, type Counts, type Focus, type Place, placeText } from "./replies";

type Listing = "source" | "assembly";

interface Row extends Counts {
  /** A line number or an address; none for a heading. */
  at?: string;
  text: string;
  isCurrent?: boolean;
  /** The first execution of the line. */
  id?: number;
}

const LISTINGS: [Listing, string][] = [
  ["source", "Source"],
  ["assembly", "Assembly"],
];
const NOTHING: Counts = { instructions: 0, cycles: 0, stall_cycles: 0, sleep_cycles: 0 };
const heading = (text: string): Row => ({ ...NOTHING, text });
const isAt = ({ file, line }: Place, focus: Focus) =>
  !!line && line === focus.line && file === focus.file;

function sourceRows({ sources, assembly }: Annotation, focus: Focus): Row[] {
  const firstIds = new Map<string, number>();
  for (const { file, line, first_id: id } of assembly) {
    const key = `${line}:${file}`;
    firstIds.set(key, Math.min(id, firstIds.get(key) ?? id));
  }
  return sources.flatMap(({ file, found, lines }) => [
    heading(
      file === null
        ? "Without a source file"
        : found
          ? file
          : `${file} (not found; give --sources)`,
    ),
    ...lines.flatMap((each, index) => {
      const skips = found && index > 0 && each.line !== (lines[index - 1]?.line ?? 0) + 1;
      const row: Row = {
        ...each,
        at: String(each.line ?? ""),
        text: each.text ?? "",
        isCurrent: isAt({ file, line: each.line }, focus),
        id: firstIds.get(`${each.line}:${file}`),
      };
      return skips ? [heading("⋮"), row] : [row];
    }),
  ]);
}

function assemblyRows({ assembly }: Annotation, focus: Focus): Row[] {
  return assembly.flatMap((each, index) => {
    const taken = each.target === null ? "" : `  → ${each.target} (${each.taken}×)`;
    const row: Row = {
      ...each,
      at: each.pc,
      text: `${each.mnemonic.padEnd(8)} ${each.operands}${taken}`,
      isCurrent: focus.pc ? each.pc === focus.pc : isAt(each, focus),
      id: each.first_id,
    };
    const isNewLine = each.line && placeText(each) !== placeText(assembly[index - 1] ?? {});
    return isNewLine ? [heading(`${placeText(each)}  ${each.text?.trim() ?? ""}`), row] : [row];
  });
}

export function Code({ annotation, focus }: { annotation: Annotation; focus: Focus }) {
  const { state } = useViewer();
  const chosen = state.keep<Listing>("instructions.listing", "source");
  const hasLines = annotation.assembly.some(({ line }) => line);
  const listing = hasLines ? chosen.value : "assembly";
  const rows = useMemo(
    () => (listing === "source" ? sourceRows : assemblyRows)(annotation, focus),
    [annotation, listing, focus.pc, focus.file, focus.line],
  );
  const counts = countColumns<Row>((row) => row.cycles / Math.max(annotation.cycles, 1));
  const columns: Column<Row>[] = [
    ...usedColumns(counts, rows).map((column) =>
      column.id === "stalls" ? { ...column, hidden: true } : column,
    ),
    {
      id: "at",
      title: listing === "source" ? "Line" : "Address",
      width: listing === "source" ? 56 : 26 + 7.5 * (annotation.assembly[0]?.pc.length ?? 8),
      value: (row) => row.at ?? "",
      render: (row) => <span class="instructions-code muted">{row.at}</span>,
    },
    {
      id: "code",
      title: "Code",
      width: 260,
      grows: true,
      value: (row) => row.text,
      render: (row) => (
        <span class="instructions-code" title={row.text}>
          {row.text}
        </span>
      ),
    },
  ];
  const most = rows.reduce((cycles, row) => Math.max(cycles, row.cycles), 0);
  const hasCurrent = rows.some((row) => row.isCurrent);
  const current = rows.findIndex((row) => (hasCurrent ? row.isCurrent : row.cycles === most));
  return (
    <Table
      id={`instructions.${listing}`}
      label="Annotated code"
      columns={columns}
      // Not an array, so that the lines keep their order.
      rows={{ length: rows.length, at: (index) => rows[index] }}
      allRows={() => Promise.resolve(rows)}
      current={current < 0 ? undefined : current}
      rowClass={(row) => (row.at === undefined ? "instructions-heading" : "")}
      onActivate={({ id }) => id !== undefined && goToItem(state, id)}
      empty="It did not run in the selected area."
    >
      <h2 title={annotation.function}>{annotation.function}</h2>
      {hasLines && (
        <Choice
          label="Listing"
          options={LISTINGS}
          value={listing}
          onChange={(value) => (chosen.value = value)}
        />
      )}
    </Table>
  );
}
