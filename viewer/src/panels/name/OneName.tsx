import { useState } from "preact/hooks";
import { whyNoCalls } from "../../analysis/choices";
import { type Figures, type TreeReply, type TreeRow, useRows } from "../../analysis/replies";
import {
  Await,
  Chart,
  colorsOf,
  type Column,
  formatCount,
  formatDuration,
  formatTime,
  goToItem,
  highlightName,
  IconButton,
  Notice,
  PanelBar,
  plural,
  SearchField,
  Swatch,
  Table,
  useRoute,
  useViewer,
} from "../../kit";

interface Call {
  id: number;
  ts: bigint;
  dur: number;
}

interface Found {
  figures: { [Name in keyof Figures]: number };
  edges: number[];
  is_logarithmic: boolean;
  bars: { bar: number; calls: number; longest: Call }[];
  /** A slice of time each. */
  over_time: { calls: number; shortest: number; mean: number; longest: Call }[];
  longest: Call[];
}

/** Times the median, as in the column of outliers. */
const OUTLIER = 3;

const CALL_COLUMNS: Column<Call>[] = [
  { id: "ts", title: "Start", kind: "time", value: (call) => call.ts },
  { id: "dur", title: "Duration", kind: "duration", value: (call) => call.dur },
];

const NAME_COLUMNS: Column<TreeRow>[] = [
  { id: "name", title: "Name", kind: "name", value: (row) => row.name },
  { id: "self", title: "Self", kind: "duration", value: (row) => row.self },
  { id: "count", title: "Calls", kind: "count", value: (row) => row.count },
  { id: "median", title: "Median", kind: "duration", value: (row) => row.median },
  { id: "max", title: "Max", kind: "duration", value: (row) => row.max },
  { id: "outliers", title: "Outliers", kind: "count", value: (row) => row.outliers },
];

function Chooser() {
  const { state } = useViewer();
  const search = state.keep("name.search", "");
  const loaded = useRoute<TreeReply>("tree", {
    ...state.scope.value,
    mode: "flat",
    search: search.value,
  });
  const rows = useRows<TreeRow>(loaded.value);
  return (
    <Await loaded={loaded}>
      {() => (
        <Table
          id="names"
          label="Names"
          columns={NAME_COLUMNS}
          rows={rows}
          sort={{ column: "self", descending: true }}
          onActivate={(row) => highlightName(state, row.name)}
          empty={
            <Notice>{search.value ? "No name here holds that text." : whyNoCalls(state)}</Notice>
          }
        >
          <SearchField
            label="Find a name"
            value={search.value}
            onChange={(text) => (search.value = text)}
          />
          <span class="muted">Choose a name, or click a span, to see all its calls.</span>
        </Table>
      )}
    </Await>
  );
}

function Distribution({ found }: { found: Found }) {
  const { state } = useViewer();
  const { bars, edges, figures } = found;
  const from = bars.map(({ bar }) => edges[bar] ?? 0);
  const to = bars.map(({ bar }) => edges[bar + 1] ?? 0);
  const calls = bars.map((bar) => bar.calls);
  // A lone outlier must stay in sight beside a million usual calls.
  const isTall = Math.max(...calls) > 50;
  return (
    <Chart
      label="Distribution of durations"
      series={[{ name: "Calls", kind: "bars", x: from, xEnd: to, y: calls }]}
      x={{ format: formatDuration, log: found.is_logarithmic }}
      y={{ title: "Calls by duration", log: isTall, min: isTall ? 0.5 : 0 }}
      rules={[{ axis: "x", value: figures.median, label: "median" }]}
      describe={(index) => ({
        title: plural(calls[index] ?? 0, "call"),
        lines: [
          `${formatDuration(from[index] ?? 0)} to ${formatDuration(to[index] ?? 0)}`,
          "A click goes to the longest",
        ],
      })}
      onPick={(index) => bars[index] && goToItem(state, bars[index].longest.id)}
    />
  );
}

function OverTime({ found }: { found: Found }) {
  const { state } = useViewer();
  const { start } = state.trace.value;
  const slices = found.over_time;
  const x = slices.map(({ longest }) => Number(longest.ts - start));
  const y = slices.map(({ longest }) => longest.dur);
  const isMerged = slices.length > 100 && found.figures.count > 3 * slices.length;
  const means = { name: "Mean", kind: "line" as const, x, y: slices.map(({ mean }) => mean) };
  const points = { name: "Longest", kind: "points" as const, x, y };
  const outliers = {
    ...points,
    y: y.map((dur) => (dur > OUTLIER * found.figures.median ? dur : NaN)),
    color: colorsOf(state.theme.value).danger,
    size: 6,
  };
  return (
    <Chart
      label="Durations over time"
      series={[points, ...(isMerged ? [means] : []), outliers]}
      x={{ format: formatDuration }}
      y={{ title: "Duration over time", format: formatDuration, min: 0 }}
      describe={(index) => {
        const { calls = 0, mean = 0, longest } = slices[index] ?? {};
        const others = `the longest of ${formatCount(calls)}, whose mean is ${formatDuration(mean)}`;
        return {
          title: formatDuration(longest?.dur ?? 0),
          lines: [
            `at ${formatTime((longest?.ts ?? start) - start)}`,
            ...(calls > 1 ? [others] : []),
          ],
        };
      }}
      onPick={(index) => slices[index] && goToItem(state, slices[index].longest.id)}
    />
  );
}

function Calls({ name, onClose }: { name: string; onClose: () => void }) {
  const { state } = useViewer();
  const loaded = useRoute<Found | { figures: null }>("name", { ...state.scope.value, name });
  const figures = loaded.value?.figures;
  return (
    <div class="stack">
      <PanelBar>
        <Swatch name={name} />
        <strong class="name one-name" title={name}>
          {name}
        </strong>
        <IconButton icon="close" label="Choose another name" onClick={onClose} />
        {figures && (
          <span class="one-name-figures">
            <span>{plural(figures.count, "call")}</span>
            {(["total", "self", "min", "median", "mean", "p99", "max"] as const).map((figure) => (
              <span>
                <span class="muted">{figure}</span> {formatDuration(figures[figure])}
              </span>
            ))}
          </span>
        )}
      </PanelBar>
      <Await loaded={loaded}>
        {(found) =>
          found.figures === null ? (
            <Notice>
              No finished span has this name
              {state.area.value ? " in the selection. Widen it, or clear it." : "."}
            </Notice>
          ) : (
            <div class="panes">
              <Distribution found={found} />
              <OverTime found={found} />
              <div class="stack one-name-longest">
                <Table
                  id="longest-calls"
                  label="The longest calls"
                  columns={CALL_COLUMNS}
                  rows={found.longest}
                  sort={{ column: "dur", descending: true }}
                  onActivate={(call) => goToItem(state, call.id)}
                >
                  <span class="muted">Longest</span>
                </Table>
              </div>
            </div>
          )
        }
      </Await>
    </div>
  );
}

export function OneName() {
  const { state } = useViewer();
  const [dismissed, setDismissed] = useState<number>();
  const item = state.selected.value;
  const ofSelected = item?.layer === "spans" && item.id !== dismissed ? item.name : "";
  const name = state.highlighted.value || ofSelected;
  const close = () => {
    highlightName(state, null);
    setDismissed(item?.id);
  };
  return name ? <Calls name={name} onClose={close} /> : <Chooser />;
}
