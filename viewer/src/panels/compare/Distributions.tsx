import {
  Await,
  Chart,
  formatDuration,
  Notice,
  plural,
  type Series,
  seriesColor,
  useRoute,
  useViewer,
} from "../../kit";
import {
  type Change,
  type Comparison,
  formatAmount,
  formatNumber,
  linesOf,
  titleOf,
} from "./changes";

interface Bars {
  edges: number[];
  is_logarithmic: boolean;
  base: number[];
  new: number[];
}

const SIDES = ["base", "new"] as const;

/** Each side as shares of its own calls, so that runs of any length and number compare. */
function Overlay({ bars, unit, name }: { bars: Bars; unit: Comparison["unit"]; name: string }) {
  const theme = useViewer().state.theme.value;
  const { edges } = bars;
  const series = SIDES.flatMap((side, index): Series[] => {
    const all = bars[side].reduce((sum, calls) => sum + calls, 0);
    const y = bars[side].map((calls) => calls / all);
    const [x, color] = [edges.slice(0, -1), seriesColor(index, theme)];
    if (all === 0) return [];
    // Bars of one side would hide the other's, and outlines do not.
    return [
      { name: side, kind: "bars", x, xEnd: edges.slice(1), y, color: `${color}60` },
      { name: side, kind: "steps", x: [...edges.slice(0, 1), ...edges], y: [0, ...y, 0], color },
    ];
  });
  const describe = (index: number, { kind }: Series) => {
    const bar = Math.min(Math.max(kind === "bars" ? index : index - 1, 0), edges.length - 2);
    return {
      title: [bar, bar + 1].map((edge) => formatAmount(edges[edge] ?? 0, unit)).join(" to "),
      lines: SIDES.map((side) => `${side}: ${plural(bars[side][bar] ?? 0, "call")}`),
    };
  };
  return (
    <Chart
      label={`Distributions of ${name}`}
      series={series}
      x={{ log: bars.is_logarithmic, format: unit === "ns" ? formatDuration : formatNumber }}
      y={{ title: "All calls of this name", format: (share) => `${formatNumber(100 * share)}%` }}
      describe={describe}
    />
  );
}

export function Distributions({ row, unit }: { row: Change; unit: Comparison["unit"] }) {
  const { state } = useViewer();
  const theme = state.theme.value;
  const loaded = useRoute<Bars | { edges: null }>("distributions", {
    ...state.scope.value,
    kind: row.kind,
    name: row.name,
  });
  return (
    <div class="stack compare-picked">
      <div class="compare-line">
        <h3 class="name" title={row.name}>
          {titleOf(row)}
        </h3>
        {SIDES.map((side, index) => (
          <span class="compare-key">
            <span class="swatch" style={{ background: seriesColor(index, theme) }} />
            {side}
          </span>
        ))}
      </div>
      <p class="compare-figures muted">{linesOf(row, unit).join(" · ")}</p>
      <Await loaded={loaded}>
        {(bars) =>
          bars.edges ? (
            <Overlay bars={bars} unit={unit} name={row.name} />
          ) : (
            <Notice>{unit === "samples" ? "Samples have no lengths." : "No call finished."}</Notice>
          )
        }
      </Await>
    </div>
  );
}
