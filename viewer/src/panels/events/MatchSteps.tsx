import { formatCount, IconButton, rangeOf, useViewer } from "../../kit";
import type { Filter } from "./filter";
import { type EventRow, Pages } from "./pages";

/** Steps through the rows that match the search: from the selected one, or else from the view. */
export function MatchSteps(props: { filter: Filter; onFound: (row: EventRow) => void }) {
  const { state } = useViewer();
  if (!props.filter.search.text.value) return null;

  async function step(forwards: boolean): Promise<void> {
    const filter = props.filter.forMatches.value;
    const { ts, id } = state.selected.value ?? { ts: rangeOf(state.view.value).start, id: -1 };
    const { size } = await state.source.call<{ size: number }>("events/count", { filter });
    const from = { filter, ts, id: forwards ? id + 1 : id };
    const before = await state.source.call<{ position: number }>("events/position", from);
    if (size === 0) {
      state.announce("No row matches");
      return;
    }
    const index = (before.position + (forwards ? 0 : size - 1)) % size;
    const [row] = await new Pages(state, filter, size).read(index, 1);
    if (row) props.onFound(row);
    state.announce(`Match ${formatCount(index + 1)} of ${formatCount(size)}`);
  }

  const go = (forwards: boolean) => () => void step(forwards).catch(state.report);
  return (
    <>
      <IconButton icon="up" label="Previous matching row" onClick={go(false)} />
      <IconButton icon="down" label="Next matching row" onClick={go(true)} />
    </>
  );
}
