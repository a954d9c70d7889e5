import { useState } from "preact/hooks";
import { fileLabels } from "../../files/labels";
import { Dialog, Select, useViewer } from "../../kit";
import { type Candidates, type Pair, stack } from "./guests";

export function GuestDialog({ all, onClose }: { all: Candidates[]; onClose: () => void }) {
  const { state } = useViewer();
  const [chosen, setChosen] = useState<ReadonlyMap<number, number | null>>(new Map());
  const trace = state.trace.value;
  const files = new Map(fileLabels(trace));
  const tracks = new Map(trace.tracks.map((track) => [track.id, track]));
  const nameOf = (id: number) =>
    `${tracks.get(id)?.name} of ${files.get(tracks.get(id)?.source_id ?? NaN)}`;
  const pairs = all.flatMap(({ cpu }): Pair[] => {
    const thread = chosen.get(cpu) ?? null;
    return thread === null ? [] : [[cpu, thread]];
  });
  return (
    <Dialog title="Stack guest CPUs" onClose={onClose}>
      <p class="muted">The files do not say which host thread runs which CPU.</p>
      <div class="streams-guests">
        {all.map(({ cpu, threads }) => (
          <Select<number | null>
            label={nameOf(cpu)}
            options={[[null, "not stacked"], ...threads.map((id) => [id, nameOf(id)] as const)]}
            value={chosen.get(cpu) ?? null}
            onChange={(thread) =>
              setChosen(new Map([...chosen].filter(([, t]) => t !== thread)).set(cpu, thread))
            }
          />
        ))}
      </div>
      <footer>
        <button
          class="primary"
          disabled={pairs.length === 0}
          onClick={() => {
            stack(state, pairs);
            onClose();
          }}
        >
          Stack
        </button>
      </footer>
    </Dialog>
  );
}
