import type { Column } from "../../kit";
import type { Counts } from "./replies";

const cpiText = (cpi: number) => cpi.toFixed(cpi < 100 ? 2 : 0);

/** Lines that never ran stay blank. */
export function countColumns<Row extends Counts>(share: (row: Row) => number): Column<Row>[] {
  const column = (
    id: string,
    title: string,
    value: (row: Row) => number,
    more: Partial<Column<Row>> = {},
  ): Column<Row> => ({
    id,
    title,
    kind: "count",
    width: 76,
    value: (row) => (row.instructions ? value(row) : ""),
    ...more,
  });
  return [
    column("cycles", "Cycles", (row) => row.cycles),
    column("share", "Share", share, { kind: "share", width: 84 }),
    column("instructions", "Instructions", (row) => row.instructions, { width: 90 }),
    column("cpi", "CPI", (row) => Math.round((100 * row.cycles) / row.instructions) / 100, {
      kind: "number",
      width: 60,
      help: "Cycles per instruction",
      render: (row) => (row.instructions ? cpiText(row.cycles / row.instructions) : ""),
    }),
    column("stalls", "Stalls", (row) => row.stall_cycles, {
      help: "Cycles beyond one for each instruction, apart from sleep",
    }),
    column("sleep", "Asleep", (row) => row.sleep_cycles, {
      help: "Cycles in wfi or p.elw, waiting for an event",
    }),
  ];
}

/** Sleep takes a column only where there is some. */
export const usedColumns = <Row extends Counts>(columns: Column<Row>[], rows: Row[]) =>
  columns.filter(({ id }) => id !== "sleep" || rows.some((row) => row.sleep_cycles > 0));
