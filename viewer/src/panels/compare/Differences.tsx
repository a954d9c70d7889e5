import { useMemo } from "preact/hooks";
import { useViewer } from "../../kit";
import { Graph } from "../flame/Graph";
import { type Box, follow, layOut, pathOf, type Sized } from "../flame/layout";
import {
  type Change,
  colorOfChange,
  type Comparison,
  formatAmount,
  linesOf,
  titleOf,
} from "./changes";

type Row = Change & Sized;

/** A box is as wide as the longer of its two sides, so that what vanished has a place too. */
function boxesOf({ rows }: Comparison): Box<Row> {
  const has = (kinds: string[]) => rows.some((row) => kinds.includes(row.kind));
  const kinds = [["span", "sample"], ["element"], ["async"]].find(has);
  const drawn: Row[] = [];
  const places = new Map<number | null, number>();
  rows.forEach((row, index) => {
    if (kinds && !kinds.includes(row.kind)) return;
    const parent = places.get(row.parent) ?? null;
    places.set(index, drawn.length);
    drawn.push({
      ...row,
      parent,
      depth: (drawn[parent ?? -1]?.depth ?? -1) + 1,
      total: Math.max(row.base_total, row.new_total),
      self: Math.max(row.base_self, row.new_self),
    });
  });
  return layOut(drawn, 0, true);
}

export function Differences(props: {
  comparison: Comparison;
  search: string;
  onPick: (row: Change) => void;
}) {
  const { comparison, search, onPick } = props;
  const { state } = useViewer();
  const path = state.keep<string[]>("compare.zoom", []);
  const root = useMemo(() => boxesOf(comparison), [comparison]);
  const describe = ({ row }: Box<Row>) => {
    if (!row) return { title: "All", lines: ["A click zooms out"] };
    const totals = [row.base_total, row.new_total].map((t) => formatAmount(t, comparison.unit));
    const lines = [...linesOf(row, comparison.unit), `In all: ${totals.join(" → ")}`];
    return { title: titleOf(row), lines };
  };
  return (
    <Graph
      label="Differential flame graph"
      zoomed={follow(root, path.value)}
      hasRoot
      search={search}
      describe={describe}
      colorOf={(row) => colorOfChange(state, row.verdict, row.change)}
      onPick={(box) => {
        // A box with nothing below it would leave nothing else to see.
        if (box.children.length > 0) path.value = pathOf(box);
        if (box.row) onPick(box.row);
      }}
    />
  );
}
