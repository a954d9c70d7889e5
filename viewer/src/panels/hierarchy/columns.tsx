import { threadLabel } from "../../analysis/choices";
import type { Figures, TreeReply, TreeRow } from "../../analysis/replies";
import { type Column, formatCount, Swatch, useViewer } from "../../kit";

/** A column that shows the figure of the same name. */
export function figure<Row>(
  id: string,
  title: string,
  kind: Column<Row>["kind"],
  help: string,
  hidden = false,
): Column<Row> {
  const value = (row: Row) => (row as Record<string, number | null>)[id] ?? null;
  return { id, title, kind, help, hidden, value };
}

export const spreadColumns = <Row extends Figures>(what: string): Column<Row>[] => [
  figure("min", "Min", "duration", `The shortest ${what}`, true),
  figure("mean", "Mean", "duration", `Of one ${what}`, true),
  figure("median", "Median", "duration", `Of one ${what}`),
  figure("p99", "p99", "duration", `99 in 100 take no longer`),
  figure("max", "Max", "duration", `The longest ${what}`),
];

const TALLIES: Record<string, [title: string, help: string, hidden?: boolean]> = {
  on_cpu: ["On CPU", "The part of the total in which its thread ran", true],
  off_cpu: ["Off CPU", "The part of the total in which its thread did not run"],
  skipped: ["Skipped", "Calls that the tracer left out; their time is in Self"],
};

/** Those that only some traces have. */
function tallyColumns(reply: TreeReply): Column<TreeRow>[] {
  return Object.keys(reply.columns ?? {}).flatMap((id) => {
    const [, isSelf, tag] = /^tag(_self)?:(.*)$/s.exec(id) ?? [];
    const tagged = [`${tag}${isSelf ? " self" : ""}`, `Time in ${tag} code`, !!isSelf] as const;
    const [title, help = "", hidden] = (tag === undefined ? TALLIES[id] : tagged) ?? [];
    const kind = id === "skipped" ? "count" : "duration";
    if (title === undefined) return [];
    const column = figure<TreeRow>(id, title, kind, help, hidden);
    return { ...column, value: (row: TreeRow) => column.value(row) || null };
  });
}

export const ThreadName = ({ label }: { label: string }) => threadLabel(useViewer().state, label);

const NAME: Column<TreeRow> = {
  id: "name",
  title: "Name",
  value: (row) => row.name,
  render: (row) => (
    <>
      {row.count !== null && <Swatch name={row.name} />}
      <span class="name" title={row.name}>
        {row.count === null ? <ThreadName label={row.name} /> : row.name}
      </span>
      {row.unfinished > 0 && <span class="muted hierarchy-note">unfinished</span>}
      {row.hidden > 0 && (
        <span class="muted hierarchy-note" title="Raise the number of rows, or search">
          {formatCount(row.hidden)} more below
        </span>
      )}
    </>
  ),
};

export function treeColumns(reply: TreeReply, mode: string): Column<TreeRow>[] {
  const isTopDown = mode === "top-down";
  const amount = reply.of_samples ? "count" : "duration";
  const what = reply.of_samples ? "sample" : "call";
  const total: Column<TreeRow>[] = [
    figure("total", "Total", amount, "With what it calls; recursion counts once"),
    figure("share", "Of selection", "share", "Its total, of all that is selected", !isTopDown),
  ];
  const self: Column<TreeRow>[] = [
    figure("self", "Self", amount, "Without what it calls"),
    figure("self_share", "Self share", "share", "Its self, of all that is selected", isTopDown),
  ];
  const ofSpans: Column<TreeRow>[] = [
    figure("count", "Calls", "count", "Those that finished"),
    ...spreadColumns<TreeRow>("call"),
    figure("outliers", "Outliers", "count", "Calls of over three times the median", true),
    ...tallyColumns(reply),
  ];
  return [
    NAME,
    ...(isTopDown ? [...total, ...self] : [...self, ...total]),
    ...(reply.of_samples ? [] : ofSpans),
    figure("start", "Begin", "time", `Of its first ${what}`, true),
    figure("end", "End", "time", `Of its last ${what}`, true),
    figure("parent_share", "Of parent", "share", "Of the row above it in the tree", true),
    figure(
      "frame_share",
      "Of frame",
      "share",
      "Of the frames, or outermost calls, around it",
      true,
    ),
    figure("thread_share", "Of thread", "share", "Of the threads on which it ran", true),
    {
      id: "place",
      title: "Source",
      hidden: true,
      value: ({ file, line }) => file && (line ? `${file}:${line}` : file),
    },
  ];
}
