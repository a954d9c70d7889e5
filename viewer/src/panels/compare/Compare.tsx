import { useState } from "preact/hooks";
import {
  Await,
  Choice,
  type Column,
  formatCount,
  highlightName,
  Notice,
  PanelBar,
  plural,
  SearchField,
  Select,
  Table,
  useRoute,
  useViewer,
} from "../../kit";
import {
  type Change,
  type Choices,
  colorOfChange,
  type Comparison,
  formatAmount,
  formatChange,
  formatInterval,
  formatNumber,
  type Measure,
  titleOf,
  type Unit,
  type Verdict,
} from "./changes";
import { Differences } from "./Differences";
import { Distributions } from "./Distributions";

const VIEWS = [
  [false, "Flame graph"],
  [true, "By name"],
] as const;
const MEASURES = [
  ["mean", "Mean of a call"],
  ["median", "Median of a call"],
  ["self", "Self time of a call"],
  ["total", "Total of a run"],
] as const;
const NOISE = {
  between_runs: "The noise was measured between the runs.",
  within_runs: "With so few runs the noise was measured within them, and in part assumed.",
  none: "These figures repeat exactly.",
};

function Key({ verdict, text }: { verdict: Verdict; text: string }) {
  const background = colorOfChange(useViewer().state, verdict);
  return (
    <span class="compare-key">
      <span class="swatch" style={{ background }} />
      {text}
    </span>
  );
}

function columnsOf(unit: Unit): Column<Change>[] {
  const figure = (
    id: keyof Change,
    title: string,
    format: (value: number | null) => string,
  ): Column<Change> => ({
    id,
    title,
    kind: "number",
    value: (row) => row[id],
    render: (row) => format(row[id] as number | null),
  });
  const amount = (value: number | null) => formatAmount(value, unit);
  const calls = (value: number | null) => formatNumber(value ?? 0);
  return [
    { id: "name", title: "Name", value: titleOf },
    {
      id: "verdict",
      title: "Verdict",
      width: 96,
      value: (row) => row.verdict,
      render: (row) => <Key verdict={row.verdict} text={row.verdict} />,
    },
    figure("base", "Base", amount),
    figure("new", "New", amount),
    figure("change", "Change", formatChange),
    { id: "interval", title: "Interval", width: 130, value: formatInterval },
    { ...figure("base_calls", "Base calls", calls), hidden: true },
    { ...figure("new_calls", "New calls", calls), hidden: true },
  ];
}

function Footer({ comparison }: { comparison: Comparison }) {
  const { base, new: others, noise, notes, hidden } = comparison;
  const side = (runs: string[]) =>
    `${runs[0]?.replace(/.*\/(?=[^/]+\/[^/]+)/, "")}${runs.length > 1 ? ` and ${runs.length - 1} more` : ""}`;
  const left = hidden > 0 ? [`${plural(hidden, "small row")} left out.`] : [];
  const text = [`${side(base)} → ${side(others)}.`, ...notes, ...left, NOISE[noise]].join(" ");
  return (
    <div class="compare-line compare-footer">
      {Object.entries(comparison.counts).map(([verdict, count]) => (
        <Key verdict={verdict as Verdict} text={`${formatCount(count)} ${verdict}`} />
      ))}
      <span class="name muted" title={text}>
        {text}
      </span>
    </div>
  );
}

function Changes({ comparison, search }: { comparison: Comparison; search: string }) {
  const { state } = useViewer();
  const { rows, unit } = comparison;
  const [picked, setPicked] = useState<{ row: Change; from: Comparison } | null>(null);
  const pick = (row: Change) => {
    setPicked({ row, from: comparison });
    highlightName(state, row.name);
  };
  const isAlike = (row: Change) => row.name === picked?.row.name && row.kind === picked.row.kind;
  const shown =
    picked?.from === comparison ? picked.row : (rows.find(isAlike) ?? rows[comparison.first]);
  return (
    <>
      <div class="panes compare-panes">
        <div class="stack">
          {comparison.by === "path" ? (
            <Differences comparison={comparison} search={search} onPick={pick} />
          ) : (
            <Table
              id="compare"
              label="Changes by name"
              columns={columnsOf(unit)}
              rows={rows.filter((row) => row.name.toLowerCase().includes(search.toLowerCase()))}
              onActivate={pick}
              empty="No name holds that text."
            />
          )}
        </div>
        {shown && <Distributions row={shown} unit={unit} />}
      </div>
      <Footer comparison={comparison} />
    </>
  );
}

export function Compare({ first }: { first: Choices }) {
  const { state } = useViewer();
  const byName = state.keep("compare.names", false);
  const search = state.keep("compare.search", "");
  const [measure, setMeasure] = useState(first.measure);
  const loaded = useRoute<Comparison | { why_none: string }>("comparison", {
    ...state.scope.value,
    by: byName.value ? "name" : "path",
    measure,
  });
  return (
    <div class="stack">
      <PanelBar>
        <Choice<boolean>
          label="View"
          options={VIEWS}
          value={byName.value}
          onChange={(on) => (byName.value = on)}
        />
        <Select<Measure>
          label="Compare"
          options={MEASURES.filter(([each]) => each !== "median" || first.unit === "ns")}
          value={measure}
          onChange={setMeasure}
        />
        <SearchField
          label="Find a change"
          value={search.value}
          onChange={(text) => (search.value = text)}
        />
        {state.area.value && (
          <span class="name muted">
            In the area: the same time from each run’s start
            {state.area.value.tracks && ", on tracks of the same names"}
          </span>
        )}
      </PanelBar>
      <Await loaded={loaded}>
        {(reply) =>
          "why_none" in reply ? (
            <Notice title="The area has nothing to compare">
              {reply.why_none}. Widen the area, or clear it.
            </Notice>
          ) : (
            <Changes comparison={reply} search={search.value} />
          )
        }
      </Await>
    </div>
  );
}
