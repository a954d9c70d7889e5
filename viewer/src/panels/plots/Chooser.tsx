import { useId, useState } from "preact/hooks";
import { fileOptions } from "../../files/labels";
import { Choice, Dialog, Failure, messageOf, Select, useRoute, useViewer } from "../../kit";
import { plotsOf } from "../../plots/store";

const KINDS = [
  ["max", "Maximum"],
  ["min", "Minimum"],
  ["latency", "Latency"],
] as const;

type Kind = (typeof KINDS)[number][0];

const HELP: Record<Kind, string> = {
  max: "In each pixel column, a tick for the event whose field is largest.",
  min: "In each pixel column, a tick for the event whose field is smallest.",
  latency: "A tick at each B, as long as the time since the latest A whose field was equal.",
};

interface End {
  event: string;
  /** Null until the user chooses one. */
  field: string | null;
}

/** An event and one of its fields: a number, or for a key any field or none. */
function useEnd(suffix: string, isKey: boolean, source: number | null, firstEvent = "") {
  const [end, setEnd] = useState<End>({ event: firstEvent, field: null });
  const listId = useId();
  const names = useRoute<{ names: [string, number][] }>("events/names", {
    text: end.event,
    all: true,
    source: source ?? undefined,
  });
  const found = useRoute<{ fields: [name: string, numeric: boolean][] }>(
    "events/fields",
    end.event ? { name: end.event } : null,
  );
  const fields = (found.value?.fields ?? [])
    .filter(([, numeric]) => numeric || isKey)
    .map(([name]) => [name, name] as const)
    .sort(([a], [b]) => Number(a.startsWith("common_")) - Number(b.startsWith("common_")));
  const options = isKey && fields.length > 0 ? [["", "(none)"] as const, ...fields] : fields;
  const field = found.busy
    ? undefined
    : (options.find(([each]) => each === end.field) ?? options[0]);
  const controls = (
    <div class="plots-line">
      <label class="control">
        <span>Event{suffix}</span>
        <input
          type="text"
          list={listId}
          autocomplete="off"
          spellcheck={false}
          value={end.event}
          onInput={(event) => setEnd({ ...end, event: event.currentTarget.value })}
        />
      </label>
      <datalist id={listId}>
        {names.value?.names.map(([name]) => (
          <option value={name} />
        ))}
      </datalist>
      <Select
        label={`Field${suffix}`}
        options={options}
        value={field?.[0] ?? ""}
        onChange={(chosen) => setEnd({ ...end, field: chosen })}
      />
    </div>
  );
  return { controls, words: field ? [end.event, field[0]] : null };
}

export function Chooser({ onClose }: { onClose: () => void }) {
  const { state } = useViewer();
  const hasCpus = state.trace.value.tracks.some(({ kind }) => kind === "cpu");
  const places = [
    ...(hasCpus ? [["cpu", "CPU tracks"] as const] : []),
    ["task", hasCpus ? "Task tracks" : "Threads"] as const,
    ...(hasCpus ? [["cpu task", "Both"] as const] : []),
    ["own", "Its own track"] as const,
  ];
  const [kind, setKind] = useState<Kind>("max");
  const [on, setOn] = useState<string>(hasCpus ? "cpu" : "task");
  const [error, setError] = useState("");
  const [source, setSource] = useState<number | null>(null);
  const files = fileOptions(state.trace.value);
  const isLatency = kind === "latency";
  const a = useEnd(isLatency ? " A" : "", isLatency, source, state.selected.value?.name);
  const b = useEnd(" B", true, source);
  const words = isLatency ? a.words && b.words && [...a.words, ...b.words] : a.words;
  const add = () => {
    if (!words) return;
    const label = files.find(([each]) => each === source)?.[1] ?? "";
    plotsOf(state)
      .add(kind, words, on.split(" "), source === null ? undefined : { source, label })
      .then(onClose, (failure: unknown) => setError(messageOf(failure)));
  };
  return (
    <Dialog title="Add a plot" onClose={onClose}>
      <div class="plots-chooser">
        <Choice label="Kind of plot" options={KINDS} value={kind} onChange={setKind} />
        <p class="muted">{HELP[kind]}</p>
        {files.length > 2 && (
          <Select label="File" options={files} value={source} onChange={setSource} />
        )}
        {a.controls}
        {isLatency && b.controls}
        <Choice<string> label="Where it goes" options={places} value={on} onChange={setOn} />
        {error && <Failure message={error} />}
      </div>
      <footer>
        <button class="primary" disabled={!words} onClick={add}>
          Add
        </button>
      </footer>
    </Dialog>
  );
}
