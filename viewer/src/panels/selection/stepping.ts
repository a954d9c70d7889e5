/** Walking from span to span by key. */
import { type Command, type Parameters, type Place, reveal, type State } from "../../kit";

const rowOf = ({ track_id: track, layer, row, ts, id }: Place) => ({ track, layer, row, ts, id });

export function stepCommands(state: State): Command[] {
  /** Each step starts where the last one ended, whether or not its details have come. */
  let steps = Promise.resolve();
  let last: Place | null = null;
  const here = () => (last?.id === state.selectedId.value ? last : state.selected.value);
  const go = (find: () => Promise<Place | null>, failure: string) => () => {
    const step = async () => {
      const found = await find();
      if (found) reveal(state, (last = found));
      else state.announce(failure);
    };
    steps = steps.then(step).catch(state.report);
  };
  const call = (given: Parameters) => state.source.call<Place | null>("step", given);

  /** The first item in view on the first track that has one, going down or up from a track. */
  async function firstOnTracks(from: Place | null, direction: 1 | -1): Promise<Place | null> {
    const { entries } = state.layout.value;
    const ordered = direction > 0 ? entries : entries.toReversed();
    const start = from
      ? ordered.findIndex(({ node }) => node.id === from.track_id) + 1
      : ordered.findIndex((entry) => state.visibleEntries.value.includes(entry));
    for (const { lanes } of ordered.slice(start)) {
      const lane = lanes.findLast(({ layer }) => ["spans", "instants"].includes(layer.kind));
      if (!lane) continue;
      const ts = from?.ts ?? state.view.value.origin;
      const given = { track: lane.track.id, layer: lane.layer.name, row: 0, ts };
      return (await call(given)) ?? call({ ...given, backwards: true });
    }
    return null;
  }

  const sideways = (backwards: boolean) => () => {
    const from = here();
    return from ? call({ ...rowOf(from), backwards }) : firstOnTracks(null, 1);
  };
  const parent = async () => {
    const from = here();
    return from && (await state.source.item(from.id, new AbortController().signal)).parent;
  };
  const child = async () => {
    const from = here();
    if (from?.layer !== "spans") return null;
    const until = from.dur === null ? undefined : from.ts + from.dur - 1n;
    return call({ ...rowOf(from), row: from.row + 1, until });
  };
  return [
    { title: "Next span on the row", key: ".", run: go(sideways(false), "That is the last one") },
    {
      title: "Previous span on the row",
      key: ",",
      run: go(sideways(true), "That is the first one"),
    },
    { title: "Its parent", key: "[", run: go(parent, "It has no parent") },
    { title: "Its first child", key: "]", run: go(child, "It has no children") },
    {
      title: "A span on the track below",
      key: "shift+arrowdown",
      run: go(() => firstOnTracks(here(), 1), "There is none below"),
    },
    {
      title: "A span on the track above",
      key: "shift+arrowup",
      run: go(() => firstOnTracks(here(), -1), "There is none above"),
    },
  ].map((command) => ({ ...command, group: "Select" }));
}
