import { useMemo } from "preact/hooks";
import { CallChoices, callScope, whyNoCalls } from "../../analysis/choices";
import { rowsOf, type TreeReply, type TreeRow } from "../../analysis/replies";
import {
  Await,
  Choice,
  formatCount,
  formatDuration,
  goToItem,
  highlightName,
  Notice,
  PanelBar,
  plural,
  SearchField,
  type State,
  type Tip,
  useRoute,
  useViewer,
} from "../../kit";
import { Graph } from "./Graph";
import { type Box, follow, layOut, pathOf } from "./layout";

const BOXES = 10_000;
const VIEWS = [
  [false, "All calls"],
  [true, "Callers and callees"],
] as const;

export const isAroundOneName = (state: State) => state.keep("flame.around", false);

function tipOf({ row, width }: Box<TreeRow>, ofSamples: boolean): Tip {
  const amount = (value: number) => (ofSamples ? plural(value, "sample") : formatDuration(value));
  if (!row) return { title: "All", lines: [amount(width)] };
  const share = `${(100 * (row.share ?? 0)).toFixed(1)}%`;
  const lines = [`${amount(row.total)}, ${share} of all`, `Self: ${amount(row.self ?? 0)}`];
  if (row.median !== null) {
    lines.push(`${plural(row.count ?? 0, "call")}, median ${formatDuration(row.median)}`);
  }
  if (width > row.total) lines.push(`With its work on other threads: ${amount(width)}`);
  if (row.hidden > 0) lines.push(`${formatCount(row.hidden)} small ones below it are not drawn`);
  return { title: row.name, lines };
}

function useBoxes(given: { mode?: string; focus?: string }) {
  const { state } = useViewer();
  const loaded = useRoute<TreeReply>("tree", { ...callScope(state), ...given, limit: BOXES });
  const reply = loaded.value;
  const root = useMemo(
    () =>
      layOut(
        rowsOf<TreeRow>(reply),
        given.focus ? 0 : (reply?.whole ?? 0),
        given.mode !== "bottom-up",
      ),
    [reply],
  );
  return { loaded, root };
}

function Side(props: { title: string; mode: string; name: string; search: string }) {
  const { state } = useViewer();
  const { loaded, root } = useBoxes({ mode: props.mode, focus: props.name });
  return (
    <div class="stack">
      <h3 class="flame-title">{props.title}</h3>
      <Await loaded={loaded}>
        {(reply) =>
          root.width === 0 ? (
            <Notice>It takes no time in the selection.</Notice>
          ) : (
            <Graph
              label={`${props.title} of ${props.name}`}
              zoomed={root}
              hasRoot={false}
              describe={(box) => tipOf(box, reply.of_samples)}
              search={props.search}
              onPick={({ row }) => row && highlightName(state, row.name)}
            />
          )
        }
      </Await>
    </div>
  );
}

export function Flame() {
  const { state } = useViewer();
  const around = isAroundOneName(state);
  const search = state.keep("flame.search", "");
  const path = state.keep<string[]>("flame.zoom", []);
  const name = state.highlighted.value;
  const { loaded, root } = useBoxes({});
  const zoomed = follow(root, path.value);
  const longest = around.value ? null : (zoomed.row?.longest_id ?? null);

  const whole = (reply: TreeReply) =>
    root.width === 0 ? (
      <Notice>{whyNoCalls(state)}</Notice>
    ) : (
      <Graph
        label="Flame graph"
        zoomed={zoomed}
        hasRoot
        describe={(box) => tipOf(box, reply.of_samples)}
        search={search.value}
        onPick={(box) => {
          path.value = pathOf(box);
          highlightName(state, box.row?.name ?? null);
        }}
      />
    );
  const sides = name ? (
    <div class="panes">
      <Side title="Callers" mode="bottom-up" name={name} search={search.value} />
      <Side title="Callees" mode="top-down" name={name} search={search.value} />
    </div>
  ) : (
    <Notice title="No name is chosen">Click a box under “All calls”, or a row of Hierarchy.</Notice>
  );
  return (
    <div class="stack">
      <PanelBar>
        <Choice<boolean>
          label="View"
          options={VIEWS}
          value={around.value}
          onChange={(on) => (around.value = on)}
        />
        <SearchField
          label="Find a box"
          value={search.value}
          onChange={(text) => (search.value = text)}
        />
        <CallChoices hasSamples={loaded.value?.has_both} />
        {!around.value && zoomed !== root && (
          <button onClick={() => (path.value = [])}>Zoom out</button>
        )}
        {longest !== null && <button onClick={() => goToItem(state, longest)}>Longest call</button>}
      </PanelBar>
      {around.value ? sides : <Await loaded={loaded}>{whole}</Await>}
    </div>
  );
}
