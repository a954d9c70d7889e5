import type { ComponentChildren } from "preact";
import { Await, Choice, type Loaded, PanelBar, Select, type State, useViewer } from "../../kit";

const MODES = [
  ["top-down", "Call tree"],
  ["bottom-up", "Bottom-up"],
  ["flat", "Totals"],
  ["frames", "Per frame"],
  ["loops", "Loops"],
  ["parallel", "Parallel"],
] as const;
const LIMITS = [
  [500, "500"],
  [5000, "5,000"],
  [50_000, "50,000"],
] as const;

export const modeOf = (state: State) => state.keep<string>("hierarchy.mode", "top-down");
export const limitOf = (state: State) => state.keep<number>("hierarchy.limit", 5000);

export function ModeChoice() {
  const { state } = useViewer();
  const { counts, sources } = state.trace.value;
  const mode = modeOf(state);
  const has = {
    frames: !!counts.spans,
    loops: !!counts.spans,
    parallel: sources.some(({ tables }) => tables.parents),
  };
  const options = MODES.filter(([id]) => (has as Record<string, boolean>)[id] ?? true);
  return (
    <Choice<string>
      label="View"
      options={options}
      value={mode.value}
      onChange={(id) => (mode.value = id)}
    />
  );
}

/** Offered only once it matters. */
export function RowLimit({ isCut }: { isCut: boolean }) {
  const limit = limitOf(useViewer().state);
  if (!isCut && limit.value === 5000) return null;
  return (
    <Select<number>
      label="Rows"
      options={LIMITS}
      value={limit.value}
      onChange={(rows) => (limit.value = rows)}
    />
  );
}

/** Until there is a table, whose bar has the choice of view, that choice gets a bar of its own. */
export function WithModes<Value>(props: {
  loaded: Loaded<Value>;
  children: (value: Value) => ComponentChildren;
}) {
  return (
    <div class="stack hierarchy">
      {props.loaded.value === undefined && (
        <PanelBar>
          <ModeChoice />
        </PanelBar>
      )}
      <Await {...props} />
    </div>
  );
}
