import { useMemo } from "preact/hooks";
import {
  Await,
  Choice,
  Notice,
  PanelBar,
  Select,
  type State,
  useRoute,
  useViewer,
} from "../../kit";
import { type Reply, ValueChart, ValueTable } from "./ValueChart";
import type { Smoothing } from "./smoothing";

interface Quantity {
  key: string;
  title: string;
  unit: string | null;
  given: { track: number; layer: string } | { argument: string };
}

/** Every line on the timeline, and those of the selected tracks. */
function countersOf(state: State): Record<"all" | "selected", Quantity[]> {
  const all = state.tree.value.nodes.flatMap(({ id, name, parent, track, layers }) =>
    layers
      .filter(({ kind }) => kind === "values")
      .map((layer) => ({
        key: `${id} ${layer.name}`,
        title: [name, layers.length > 1 && layer.name, parent && `(${parent.name})`]
          .filter(Boolean)
          .join(" "),
        unit: track?.unit ?? null,
        given: { track: id, layer: layer.name },
      })),
  );
  const { tracks } = state.scope.value;
  return { all, selected: all.filter(({ given }) => tracks?.includes(given.track) ?? true) };
}

export function Values() {
  const { state } = useViewer();
  const chosen = state.keep("values.value", "");
  const chosenSpan = state.keep("values.span", "");
  const smoothing = state.keep<Smoothing>("values.smoothing", "none");
  const reach = state.keep("values.reach", 10);
  const asTable = state.keep("values.table", false);
  const { all, selected } = useMemo(() => countersOf(state), [state.tree.value, state.scope.value]);
  const against = state.keep("values.against", all.length > 0 ? "time" : "duration");
  const byDuration = against.value === "duration";
  // Against a duration, the area chooses the calls, and their value may lie on any track.
  const counters = byDuration && selected.length === 0 ? all : selected;
  const area = state.area.value;

  const spans = useRoute<{ names: string[]; name: string | null; arguments: string[] }>(
    "value-choices",
    byDuration
      ? { ...state.scope.value, name: chosenSpan.value || state.selected.value?.name }
      : null,
  );
  const quantities: Quantity[] = [
    ...(spans.value?.arguments ?? []).map((argument) => ({
      key: `argument ${argument}`,
      title: `Its argument ${argument}`,
      unit: null,
      given: { argument },
    })),
    ...counters,
  ];
  const quantity = quantities.find(({ key }) => key === chosen.value) ?? quantities[0];
  const span = spans.value?.name ?? undefined;
  const ready = quantity && (!byDuration || span !== undefined);
  const loaded = useRoute<Reply>(
    "values",
    ready ? { ...state.scope.value, ...quantity.given, span } : null,
  );

  const controls = (
    <>
      <Choice
        label="Plot against"
        options={[
          ["time", "Over time"],
          ["duration", "Against a duration"],
        ]}
        value={against.value}
        onChange={(value) => (against.value = value)}
      />
      {span !== undefined && (
        <Select
          label="Span"
          options={spans.value?.names.map((name) => [name, name]) ?? []}
          value={span}
          onChange={(name) => (chosenSpan.value = name)}
        />
      )}
      {quantity && (
        <Select
          label="Value"
          options={quantities.map(({ key, title }) => [key, title])}
          value={quantity.key}
          onChange={(key) => (chosen.value = key)}
        />
      )}
      <Select<Smoothing>
        label="Smoothing"
        options={[
          ["none", "None"],
          ["median", "Median"],
          ["gaussian", "Gaussian"],
        ]}
        value={smoothing.value}
        onChange={(kind) => (smoothing.value = kind)}
      />
      {smoothing.value !== "none" && (
        <input
          type="range"
          aria-label="Points to each side"
          title={`${reach.value} points to each side`}
          min={1}
          max={100}
          value={reach.value}
          onInput={(event) => (reach.value = event.currentTarget.valueAsNumber)}
        />
      )}
      <Choice
        label="Show as"
        options={[
          [false, "Chart"],
          [true, "Table"],
        ]}
        value={asTable.value}
        onChange={(value) => (asTable.value = value)}
      />
    </>
  );

  const settings = quantity && { ...quantity, smoothing: smoothing.value, reach: reach.value };
  if (asTable.value && settings && loaded.value) {
    return (
      <ValueTable reply={loaded.value} {...settings}>
        {controls}
      </ValueTable>
    );
  }
  return (
    <div class="stack">
      <PanelBar>{controls}</PanelBar>
      {settings && ready ? (
        <Await loaded={loaded}>{(reply) => <ValueChart reply={reply} {...settings} />}</Await>
      ) : byDuration && !spans.value ? (
        <Await loaded={spans}>{() => null}</Await>
      ) : area && !byDuration && all.length > 0 ? (
        <Notice title="The selected tracks have no values">
          <button onClick={() => (state.area.value = { ...area, tracks: null })}>
            Select this time on all tracks
          </button>
        </Notice>
      ) : area && byDuration && span === undefined ? (
        <Notice title="No finished span is selected">Widen the area, or clear it.</Notice>
      ) : (
        <Notice title="There are no values to plot">
          Record a counter, or give spans a numeric argument, such as the size of their input.
          Plotted against a span’s duration, it shows how the cost grows.
        </Notice>
      )}
    </div>
  );
}
