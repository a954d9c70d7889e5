import type { ComponentChildren } from "preact";
import { useEffect, useId, useMemo, useRef, useState } from "preact/hooks";
import type { State } from "../state/state";
import { formatCount, formatDuration, formatTime, formatValue, plural } from "../time/format";
import { clamp } from "../time/viewport";
import { type Column, delimited, isNumeric, type Sort, sorted } from "./columns";
import { useViewer } from "./context";
import { Icon, IconButton, Notice, PanelBar, Swatch } from "./controls";
import { Menu, MenuItem } from "./popups";
import { copyText, saveFile } from "./saving";
import { useRowWindow } from "./row-window";

const INDENT = 14;
const WIDTHS = { count: 84, number: 96, duration: 92, time: 130, share: 120, text: 0, name: 0 };
const DIGIT_WIDTH = 7;

/** A fixed unit writes long figures, and one that is cut short would be misread. */
function widthsFor({ trace, unit }: State): typeof WIDTHS {
  if (unit.value === "auto") return WIDTHS;
  const length = trace.value.end - trace.value.start;
  const room = (text: string) => DIGIT_WIDTH * text.length + 20;
  // Totals over several tracks can be longer than the trace.
  const durations = [formatDuration(10n * length), formatDuration(1234)];
  return {
    ...WIDTHS,
    duration: Math.max(WIDTHS.duration + 12, ...durations.map(room)),
    time: Math.max(WIDTHS.time, room(formatTime(length))),
  };
}

export interface TableProps<Row> {
  /** Names the table in the address and its saved file. */
  id: string;
  label: string;
  columns: Column<Row>[];
  /** An array, or a long list of which `at` has only the rows that are loaded. */
  rows: { length: number; at(index: number): Row | undefined };
  /** The order to start with; or, with `onSort`, the order that the rows are in. */
  sort?: Sort;
  /** With it the caller sorts, as a tree or a long list must. */
  onSort?: (sort: Sort) => void;
  /** A click on a row, or Enter. */
  onActivate?: (row: Row, index: number) => void;
  /** The rows on screen: from `first` up to but not including `end`. */
  onVisible?: (first: number, end: number) => void;
  /** A row to mark and scroll to. */
  current?: number;
  /** One of an array's rows to scroll to, wherever sorting has put it. */
  inSight?: Row;
  rowClass?: (row: Row) => string;
  /** Indents the first column. `expanded` is null for a leaf. */
  tree?: { depth(row: Row): number; expanded(row: Row): boolean | null; toggle(row: Row): void };
  /** All the rows to copy or save, where `rows` does not hold them. */
  allRows?: () => Promise<Row[]>;
  /** Controls for the bar above the table. */
  children?: ComponentChildren;
  /** Shown in place of no rows. */
  empty?: ComponentChildren;
}

function CellValue<Row>({ column, row }: { column: Column<Row>; row: Row }) {
  const { state } = useViewer();
  if (column.render) return column.render(row);
  const cell = column.value(row);
  if (cell === null) return <span class="muted">–</span>;
  const text = (
    <span class="name" title={String(cell).slice(0, 2000)}>
      {String(cell)}
    </span>
  );
  if (column.kind === "name") return [<Swatch name={String(cell)} />, text];
  if (typeof cell === "string") return text;
  const number = Number(cell);
  switch (column.kind) {
    case "count":
      return formatCount(number);
    case "number":
      return Number.isInteger(number)
        ? formatCount(cell)
        : formatValue(+number.toPrecision(6), null);
    case "duration":
      return formatDuration(cell);
    case "time":
      return formatTime(
        (typeof cell === "bigint" ? cell : BigInt(Math.round(cell))) - state.trace.value.start,
      );
    case "share":
      return (
        <span class="share" style={{ "--share": clamp(number, 0, 1) }}>
          {(100 * number).toFixed(1)}%
        </span>
      );
    default:
      return text;
  }
}

/** Fills its parent. Only the rows on screen have elements, so it may have any number. */
export function Table<Row>(props: TableProps<Row>) {
  const { id, columns, tree, onSort, onActivate } = props;
  const { state } = useViewer();
  const flipped = state.keep<string[]>(`${id}.columns`, []);
  const chosenSort = state.keep<Partial<Sort>>(`${id}.sort`, {});
  const isShown = (column: Column<Row>) => flipped.value.includes(column.id) === !!column.hidden;
  const shown = columns.filter(isShown);

  const sortsItself = !onSort && !tree && Array.isArray(props.rows);
  const sort = sortsItself && chosenSort.value.column ? chosenSort.value : props.sort;
  const sortedBy = columns.find((column) => column.id === sort?.column);
  const rows = useMemo(
    () =>
      sortsItself && sortedBy
        ? sorted(props.rows as Row[], sortedBy, !!sort?.descending)
        : props.rows,
    [props.rows, sortedBy?.id, sort?.descending],
  );
  const sortBy = (column: Column<Row>) => {
    const isAmount = isNumeric(column) && column.kind !== "time";
    const descending = column === sortedBy ? !sort?.descending : isAmount;
    if (onSort) onSort({ column: column.id, descending });
    else chosenSort.value = { column: column.id, descending };
  };

  const scroller = useRef<HTMLDivElement>(null);
  const rowId = useId();
  const window = useRowWindow(scroller, rows.length);
  const [cursor, setCursor] = useState(-1);
  const moveTo = (index: number) => {
    setCursor(index);
    window.show(index);
  };
  useEffect(() => {
    if (props.current !== undefined) moveTo(props.current);
  }, [props.current]);
  const isMeasured = window.end > window.first;
  useEffect(() => {
    const index = props.inSight === undefined ? -1 : (rows as Row[]).indexOf(props.inSight);
    if (index >= 0 && isMeasured) window.show(index);
  }, [props.inSight, isMeasured]);
  useEffect(() => props.onVisible?.(window.first, window.end), [window.first, window.end]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== scroller.current) return;
    const page = window.end - window.first - 2;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    const step = { ...steps, End: Infinity, Home: -Infinity }[event.key];
    const row = cursor < 0 ? undefined : rows.at(cursor);
    if (step) moveTo(clamp(cursor + step, 0, rows.length - 1));
    else if (row !== undefined && event.key === "Enter") onActivate?.(row, cursor);
    else if (row !== undefined && tree && /^Arrow(Left|Right)$/.test(event.key)) {
      if (tree.expanded(row) === (event.key === "ArrowLeft")) tree.toggle(row);
    } else return;
    event.preventDefault();
  };

  const write = async (separator: string) => {
    const all = (await props.allRows?.()) ?? (Array.isArray(rows) ? (rows as Row[]) : visible());
    const depth: Column<Row>[] = tree
      ? [{ id: "depth", title: "Depth", value: (row) => tree.depth(row) }]
      : [];
    return delimited([...depth, ...shown], all, separator);
  };
  const copy = (text: string) => {
    copyText(text);
    state.announce("Copied the table");
  };
  const save = (text: string) => saveFile(`${id}.csv`, new Blob([text], { type: "text/csv" }));
  const indices = Array.from({ length: window.end - window.first }, (_, n) => window.first + n);
  const visible = () => indices.flatMap((index) => rows.at(index) ?? []);

  const twisty = (row: Row) => {
    const expanded = tree?.expanded(row) ?? null;
    return (
      <span
        class="twisty"
        style={{ marginLeft: `${Math.min(tree?.depth(row) ?? 0, 24) * INDENT}px` }}
        onClick={(event) => {
          if (expanded === null) return;
          event.stopPropagation();
          tree?.toggle(row);
        }}
      >
        <Icon name={expanded === null ? "none" : expanded ? "down" : "right"} />
      </span>
    );
  };
  const usual = widthsFor(state);
  const widths = shown.map(
    ({ width, kind = "text", title }) =>
      width ?? (usual[kind] && Math.max(usual[kind], title.length * 6.2 + 34)),
  );
  const least = tree ? 320 : 110;
  const sizes = {
    "--columns": widths
      .map((width, at) =>
        shown[at]?.grows
          ? `minmax(${width || least}px, 1fr)`
          : `minmax(${width || least}px, ${width || 720}px)`,
      )
      .join(" "),
    minWidth: `${widths.reduce((sum, width) => sum + (width || least), 0)}px`,
  };

  return (
    <div class="table">
      <PanelBar>
        {props.children}
        <span class="muted row-count">{plural(rows.length, "row")}</span>
        <Menu label="Choose columns" icon="columns">
          {columns.map((column) => (
            <MenuItem
              stays
              checked={isShown(column)}
              disabled={shown.length === 1 && isShown(column)}
              onClick={() => {
                const others = flipped.value.filter((each) => each !== column.id);
                flipped.value = flipped.value.includes(column.id) ? others : [...others, column.id];
              }}
            >
              {column.title}
            </MenuItem>
          ))}
        </Menu>
        <IconButton
          icon="copy"
          label="Copy the table"
          onClick={() => void write("\t").then(copy, state.report)}
        />
        <IconButton
          icon="save"
          label="Save as CSV"
          onClick={() => void write(",").then(save, state.report)}
        />
      </PanelBar>
      <div
        class="grid"
        ref={scroller}
        role={tree ? "treegrid" : "grid"}
        aria-label={props.label}
        aria-rowcount={rows.length + 1}
        aria-activedescendant={indices.includes(cursor) ? `${rowId}-${cursor}` : undefined}
        tabIndex={0}
        onScroll={window.measure}
        onKeyDown={onKeyDown}
      >
        <div class="grid-view" style={sizes}>
          <div class="grid-head" role="row">
            {shown.map((column) => (
              <div
                role="columnheader"
                class={isNumeric(column) ? "number" : ""}
                title={column.help}
                aria-sort={
                  column === sortedBy ? (sort?.descending ? "descending" : "ascending") : undefined
                }
              >
                <button
                  class="label"
                  disabled={!sortsItself && !onSort}
                  onClick={() => sortBy(column)}
                >
                  <span class="name">{column.title}</span>
                  {column === sortedBy && <Icon name={sort?.descending ? "down" : "up"} />}
                </button>
              </div>
            ))}
          </div>
          {rows.length === 0 && (props.empty ?? <Notice>There are no rows.</Notice>)}
          <div class="grid-rows" role="rowgroup" style={{ marginTop: `${-window.offset}px` }}>
            {indices.map((index) => {
              const row = rows.at(index);
              if (row === undefined) return <div key={index} class="grid-row" aria-hidden />;
              return (
                <div
                  key={index}
                  id={`${rowId}-${index}`}
                  role="row"
                  class={`grid-row ${onActivate ? "active" : ""} ${props.rowClass?.(row) ?? ""}`}
                  aria-rowindex={index + 2}
                  aria-selected={index === cursor}
                  aria-level={tree && tree.depth(row) + 1}
                  aria-expanded={tree?.expanded(row) ?? undefined}
                  onClick={() => {
                    setCursor(index);
                    onActivate?.(row, index);
                  }}
                >
                  {shown.map((column, position) => (
                    <div role="gridcell" class={isNumeric(column) ? "number" : ""}>
                      {tree && position === 0 && twisty(row)}
                      <CellValue column={column} row={row} />
                    </div>
                  ))}
                </div>
              );
            })}
          </div>
        </div>
        <div style={{ height: `${window.travel}px` }} />
      </div>
    </div>
  );
}
