import { type Fact, Facts, formatTime, type Item, reveal, useViewer } from "../../kit";
import { plotsOf } from "../../plots/store";
import { measure, valueOf } from "../../plots/timeline";

function EventLink({ item }: { item: Item }) {
  const { state } = useViewer();
  return (
    <>
      <button class="link" onClick={() => reveal(state, item)}>
        {item.name || "(no name)"}
      </button>
      <span class="muted"> at {formatTime(item.ts - state.trace.value.start)}</span>
    </>
  );
}

/** The shape through which an event was selected, and the event at its other end. */
export function PickedShape({ item }: { item: Item }) {
  const { state } = useViewer();
  const picked = plotsOf(state).picked.value;
  if (!picked?.ids.includes(item.id) || picked.plot.kind === "event") return null;
  const [a, b] = plotsOf(state).pickedPlaces.value;
  const length = (
    <button class="link" title="Set markers A and B" onClick={() => measure(state, picked)}>
      {valueOf(picked)}
    </button>
  );
  const facts: Fact[] =
    picked.plot.kind === "field"
      ? [["Value", valueOf(picked)]]
      : [
          ["Length", length],
          ["From", a === undefined || b === undefined ? null : <EventLink item={a} />],
          ["To", b === undefined ? null : <EventLink item={b} />],
        ];
  return (
    <section>
      <h3>{picked.plot.name}</h3>
      <Facts facts={facts} />
    </section>
  );
}
