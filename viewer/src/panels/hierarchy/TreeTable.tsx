import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Figures, Nested } from "../../analysis/replies";
import {
  type Column,
  goToItem,
  highlightName,
  IconButton,
  type Sort,
  Table,
  useViewer,
} from "../../kit";
import { sorted } from "../../ui/columns";
import { type Branch, branchesOf, linesOf } from "./outline";

interface Props<Row> {
  id: string;
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** The order in which the rows come. */
  sort: Sort;
  /** Whether a row starts open. Without it the rows are a flat list. */
  opens?: (row: Row) => boolean;
  /** The name that a click highlights, if any. */
  nameOf: (row: Row) => string | null;
  onActivate?: (row: Row) => void;
  empty: ComponentChildren;
  children: ComponentChildren;
}

/** Sorts among siblings, and jumps to the longest or the shortest call of the chosen row. */
export function TreeTable<Row extends Nested & Figures>(props: Props<Row>) {
  const { state } = useViewer();
  const chosenSort = state.keep<Partial<Sort>>(`${props.id}.sort`, {});
  const sort = { ...props.sort, ...chosenSort.value };
  const [opened, setOpened] = useState({
    all: null as boolean | null,
    by: new Map<number, boolean>(),
  });
  const [chosenKey, setChosenKey] = useState<number | null>(null);

  const columns = props.columns.map((column): Column<Branch<Row>> => ({
    ...column,
    value: ({ row }) => column.value(row),
    render: column.render && (({ row }) => column.render?.(row)),
  }));
  const sortedBy = columns.find((column) => column.id === sort.column);
  const order = (siblings: Branch<Row>[]) =>
    sortedBy ? sorted(siblings, sortedBy, sort.descending) : siblings;
  const isOpen = ({ row, key }: Branch<Row>) =>
    opened.by.get(key) ?? opened.all ?? props.opens?.(row) ?? false;
  const roots = useMemo(() => branchesOf(props.rows), [props.rows]);
  const lines = useMemo(
    () => linesOf(roots, isOpen, order),
    [roots, opened, sort.column, sort.descending],
  );

  const chosen = lines.find(({ key }) => key === chosenKey)?.row;
  const jump = (text: string, id: number | null = null) => (
    <button
      disabled={id === null}
      title={`Go to the ${text.toLowerCase()} call of the chosen row`}
      onClick={() => id !== null && goToItem(state, id)}
    >
      {text}
    </button>
  );
  const setAll = (all: boolean) => setOpened({ all, by: new Map() });
  return (
    <Table
      id={props.id}
      label={props.label}
      columns={columns}
      rows={lines}
      sort={sort}
      onSort={(wanted) => (chosenSort.value = wanted)}
      tree={
        props.opens && {
          depth: ({ row }) => row.depth,
          expanded: (branch) => (branch.children.length > 0 ? isOpen(branch) : null),
          toggle: (branch) =>
            setOpened({ ...opened, by: new Map(opened.by).set(branch.key, !isOpen(branch)) }),
        }
      }
      allRows={() => Promise.resolve(linesOf(roots, () => true, order))}
      onActivate={({ row, key }) => {
        setChosenKey(key);
        highlightName(state, props.nameOf(row));
        props.onActivate?.(row);
      }}
      empty={props.empty}
    >
      {props.children}
      {jump("Longest", chosen?.longest_id)}
      {jump("Shortest", chosen?.shortest_id)}
      {props.opens && (
        <>
          <IconButton icon="expand" label="Open every row" onClick={() => setAll(true)} />
          <IconButton icon="collapse" label="Close every row" onClick={() => setAll(false)} />
        </>
      )}
    </Table>
  );
}
