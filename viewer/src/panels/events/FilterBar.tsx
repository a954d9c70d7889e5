import { useEffect, useState } from "preact/hooks";
import { fileLabels, fileOptions } from "../../files/labels";
import {
  Check,
  Choice,
  type Description,
  Dialog,
  formatCount,
  Icon,
  SearchField,
  Select,
  type Track,
  useRoute,
  useViewer,
} from "../../kit";
import { type Facet, type Filter, hidesAny, isTask, sameTask, type Target } from "./filter";

const MOST_OPTIONS = 300;
const TITLES: Record<Facet, string> = { events: "Events", tasks: "Tasks", cpus: "CPUs" };
const MODES = [
  [false, "Show only these"],
  [true, "Hide these"],
] as const;
const TARGETS: [Target, string][] = [
  ["both", "list and timeline"],
  ["list", "list"],
  ["timeline", "timeline"],
];

interface Option {
  value: string | number;
  label: string;
  note?: string;
}

/** `files` has the labels of the sources, where tasks of several are listed. */
function taskOptions(tracks: Track[], files?: Map<number, string>): Option[] {
  const byId = new Map(tracks.map((track) => [track.id, track]));
  const twins = tracks.flatMap((track) => {
    const parent = byId.get(track.parent_id ?? NaN);
    return parent && sameTask(parent, track) ? [parent] : [];
  });
  return tracks
    .filter((track) => isTask(track) && !twins.includes(track))
    .map(({ id, name, tid, source_id }) => ({
      value: id,
      note: files?.get(source_id),
      label: tid === null || name?.includes(tid) ? (name ?? "") : `${name ?? "Thread"} ${tid}`,
    }));
}

function cpuOptions(tracks: Track[]): Option[] {
  const cpus = new Set(tracks.flatMap(({ cpu }) => cpu ?? []));
  return [...cpus].sort((a, b) => a - b).map((cpu) => ({ value: cpu, label: `CPU ${cpu}` }));
}

const tracksOf = ({ tracks }: Description, source: number | null) =>
  tracks.filter(({ source_id }) => source === null || source_id === source);

function FacetDialog(props: { filter: Filter; facet: Facet; onClose: () => void }) {
  const { filter, facet } = props;
  const trace = useViewer().state.trace.value;
  const source = filter.file.value;
  const [rules, tracks] = [filter.rulesOf(source), tracksOf(trace, source)];
  const files = new Map(fileLabels(trace));
  const isMixed = source === null && files.size > 1;
  const [text, setText] = useState("");
  const names = useRoute<{ names: [string, number][]; more: number }>(
    "events/names",
    facet === "events" ? { text, table: filter.table.value, source: source ?? undefined } : null,
  ).value;
  const options: Option[] =
    facet === "events"
      ? (names?.names.map(([name, count]) => ({
          value: name,
          label: name,
          note: formatCount(count),
        })) ?? [])
      : (facet === "tasks"
          ? taskOptions(tracks, isMixed ? files : undefined)
          : cpuOptions(tracks)
        ).filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()));
  const shown = options.slice(0, MOST_OPTIONS);
  const more = options.length - shown.length + (names?.more ?? 0);
  const list = rules[facet];
  const tick = (changed: Option[], on: boolean) => {
    const values = changed.map(({ value }) => value);
    const others = list.filter((each) => !values.includes(each));
    filter.edit({ [facet]: on ? [...others, ...values] : others });
  };
  const setMode = (hides: boolean) => {
    const others = rules.hidden.filter((each) => each !== facet);
    filter.edit({ hidden: hides ? [...others, facet] : others });
  };
  return (
    <Dialog
      title={TITLES[facet] + (source === null ? "" : ` of ${files.get(source)}`)}
      onClose={props.onClose}
    >
      <div class="events-facet">
        <Choice<boolean>
          label="What ticking does"
          options={MODES}
          value={rules.hidden.includes(facet)}
          onChange={setMode}
        />
        <SearchField label="Find" value={text} onChange={setText} />
        <ul>
          {shown.map((option) => (
            <li key={option.value}>
              <Check
                label={option.label}
                value={list.includes(option.value)}
                onChange={(on) => tick([option], on)}
              />
              <span class="muted">{option.note}</span>
            </li>
          ))}
          {more > 0 && <li class="muted">and {formatCount(more)} more: type part of a name</li>}
        </ul>
      </div>
      <footer>
        <button onClick={() => tick(shown, true)}>Tick these</button>
        <button onClick={() => filter.edit({ [facet]: [] })}>Tick none</button>
        <button class="primary" onClick={props.onClose}>
          Done
        </button>
      </footer>
    </Dialog>
  );
}

function Expression({ filter }: { filter: Filter }) {
  const applied = filter.rulesOf(filter.file.value).expression;
  const [text, setText] = useState(applied);
  useEffect(() => setText(applied), [applied]);
  return (
    <div class="field events-expression">
      <Icon name="filter" />
      <input
        aria-label="Filter by fields"
        placeholder="Fields, as in: size > 4096 && event != 'free'"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onChange={(event) => filter.edit({ expression: event.currentTarget.value })}
        onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
      />
    </div>
  );
}

export function FilterBar({ filter }: { filter: Filter }) {
  const trace = useViewer().state.trace.value;
  const source = filter.file.value;
  const [rules, tracks] = [filter.rulesOf(source), tracksOf(trace, source)];
  const files = fileOptions(trace).map(
    ([each, label]) =>
      [each, hidesAny(filter.rulesOf(each)) ? `${label} (filtered)` : label] as const,
  );
  const [open, setOpen] = useState<Facet | null>(null);
  const hasCpus = tracks.some(({ cpu }) => cpu !== null);
  const facets: Facet[] = hasCpus ? ["events", "tasks", "cpus"] : ["events", "tasks"];
  const summary = (facet: Facet) => {
    const { length } = rules[facet];
    return length ? `: ${rules.hidden.includes(facet) ? "all but " : ""}${length}` : "";
  };
  return (
    <>
      {files.length > 2 && (
        <Select
          label="Filters of"
          options={files}
          value={source}
          onChange={(chosen) => (filter.chosenFile.value = chosen)}
        />
      )}
      {facets.map((facet) => (
        <button class={summary(facet) && "events-set"} onClick={() => setOpen(facet)}>
          {TITLES[facet] + summary(facet)}
          <Icon name="down" />
        </button>
      ))}
      <Expression key={source} filter={filter} />
      {filter.isSet.value && (
        <>
          <Select
            label="Filter the"
            options={TARGETS}
            value={filter.target.value}
            onChange={(target) => (filter.target.value = target)}
          />
          <button onClick={() => filter.clear()}>Clear</button>
        </>
      )}
      {open && <FacetDialog filter={filter} facet={open} onClose={() => setOpen(null)} />}
    </>
  );
}
