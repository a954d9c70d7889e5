/** What a table's columns are, and how its rows are ordered and written out. */
import type { ComponentChildren } from "preact";

export type Cell = string | number | bigint | null;

export interface Column<Row> {
  /** Names the column in the address and in CSV. */
  id: string;
  title: string;
  help?: string;
  /**
   * How a value shows. `name` has the name's colour beside it, `time` is a timestamp, `duration` is
   * in nanoseconds and `share` runs from 0 to 1. The default is `text`.
   */
  kind?: "text" | "name" | "count" | "number" | "duration" | "time" | "share";
  /** What is sorted and saved. */
  value(row: Row): Cell;
  render?(row: Row): ComponentChildren;
  /** In pixels. Text without a width shares the spare room. */
  width?: number;
  /** Takes all the spare room, however much that is. */
  grows?: boolean;
  /** Left out until the user chooses it. */
  hidden?: boolean;
}

export interface Sort {
  column: string;
  descending: boolean;
}

export const isNumeric = ({ kind = "text" }: { kind?: string }) =>
  kind !== "text" && kind !== "name";

/** Empty cells go last either way. */
export function sorted<Row>(rows: readonly Row[], column: Column<Row>, descending: boolean): Row[] {
  const sign = descending ? -1 : 1;
  return rows
    .map((row) => ({ row, cell: column.value(row) }))
    .sort(({ cell: a }, { cell: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return a < b ? -sign : a > b ? sign : 0;
    })
    .map(({ row }) => row);
}

function field(cell: Cell, separator: string): string {
  if (typeof cell !== "string") return cell === null ? "" : String(cell);
  // A spreadsheet would run such text as a formula.
  const text = /^[=+\-@\t\r]/.test(cell) && Number.isNaN(Number(cell)) ? `'${cell}` : cell;
  return /["\r\n]/.test(text) || text.includes(separator)
    ? `"${text.replaceAll('"', '""')}"`
    : text;
}

/** Exact values, with times in nanoseconds. */
export function delimited<Row>(columns: Column<Row>[], rows: Row[], separator: string): string {
  const heading = ({ title, kind }: Column<Row>) =>
    kind === "duration" || kind === "time" ? `${title} (ns)` : title;
  return [columns.map(heading), ...rows.map((row) => columns.map((column) => column.value(row)))]
    .map((cells) => `${cells.map((cell) => field(cell, separator)).join(separator)}\n`)
    .join("");
}
