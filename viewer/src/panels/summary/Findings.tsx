import { useState } from "preact/hooks";
import {
  Await,
  Check,
  Code,
  type Diagnostic,
  type Fact,
  Facts,
  formatCount,
  formatDuration,
  formatTime,
  formatValue,
  goToTrack,
  Icon,
  IconButton,
  Notice,
  PanelBar,
  type Place,
  plural,
  pointOut,
  Prose,
  scrollToPlace,
  setView,
  type State,
  useRoute,
  useViewer,
  wholeTrace,
} from "../../kit";

interface Finding {
  kind: string;
  subject: string;
  severity: Diagnostic["severity"];
  message: string;
  advice: string;
  evidence: Record<string, unknown>;
  ts: bigint | null;
  dur: bigint | null;
  track_id?: number | null;
  source_id?: number;
}

const SEVERITIES = { error: "Serious", warning: "Warning", info: "Note" };

function show(state: State, { ts, dur, track_id: track }: Finding): void {
  if (typeof track === "number") goToTrack(state, track);
  else if (ts === null) {
    setView(state, wholeTrace(state.trace.value));
    state.announce("This finding is about the whole trace");
  }
  if (ts !== null) pointOut(state, ts, dur);
  if (typeof track !== "number" || ts === null || !dur) return;
  if (!state.source.capabilities.has("span-at")) return;
  // The span may lie below the screen, or among the rows that a deep track leaves out.
  state.source
    .call<Place | null>("span-at", { track, ts, dur })
    .then((place) => place && scrollToPlace(state, place), state.report);
}

function placeText(state: State, { ts, dur, track_id: track }: Finding): string {
  if (ts === null) return typeof track === "number" ? "Show" : "Show the whole trace";
  return `Show at ${formatTime(ts - state.trace.value.start, 0, dur && dur / 10n)}`;
}

const termOf = (key: string) => key.replace(/_ns$/, "").replaceAll("_", " ");

/** A list of records has a line for each. */
function evidenceText(key: string, value: unknown): string {
  if (Array.isArray(value)) {
    const separator = value.some((each) => typeof each === "object") ? "\n" : ", ";
    return value.map((each) => evidenceText(key, each)).join(separator);
  }
  if (typeof value === "number" || typeof value === "bigint") {
    if (key.endsWith("_ns")) return formatDuration(value);
    if (key === "ts" || typeof value === "bigint") return String(value);
    return formatValue(Number.isInteger(value) ? value : +value.toPrecision(4), null);
  }
  if (typeof value !== "object") return typeof value === "string" ? value : JSON.stringify(value);
  const fields = Object.entries(value ?? {}).filter(([, each]) => each !== null);
  return fields.map(([name, each]) => `${termOf(name)} ${evidenceText(name, each)}`).join(" · ");
}

const factOf = ([key, value]: [string, unknown]): Fact => [
  termOf(key),
  evidenceText(key, value) || null,
];

/** Where the viewer can do what a command line does, a link stands in its place. */
function CodeOrLink({ text }: { text: string }) {
  const commands = useViewer().state.features.value.flatMap((each) => each.commands ?? []);
  const command = commands.find(({ replaces }) => replaces?.command === text);
  if (!command) return <Code text={text} />;
  return (
    <button class="link" title={text} onClick={() => command.run()}>
      {command.replaces?.words}
    </button>
  );
}

function FindingRow({ finding }: { finding: Finding }) {
  const { state } = useViewer();
  const [open, setOpen] = useState(false);
  const { severity, message, advice } = finding;
  const evidence = Object.entries(finding.evidence);
  const { sources } = state.trace.value;
  const source = sources.length > 1 && sources.find(({ id }) => id === finding.source_id);
  return (
    <li class={`finding ${severity}`}>
      <span class="severity" role="img" aria-label={SEVERITIES[severity]}>
        <Icon name={severity === "info" ? "info" : "warning"} />
      </span>
      <div>
        <button class="link" title="Show it on the timeline" onClick={() => show(state, finding)}>
          <span class="message">
            <Prose text={message} />
          </span>{" "}
          <span class="place">{placeText(state, finding)}</span>
          {source && <span class="muted"> in {source.name}</span>}
        </button>
        {advice && (
          <p class="muted">
            <Prose text={advice} Quoted={CodeOrLink} />
          </p>
        )}
        {open && <Facts facts={evidence.map(factOf)} />}
      </div>
      {evidence.length > 0 && (
        <IconButton
          icon={open ? "up" : "down"}
          label="Evidence"
          pressed={open}
          onClick={() => setOpen(!open)}
        />
      )}
    </li>
  );
}

export function Findings() {
  const { state } = useViewer();
  const available = state.source.capabilities.has("findings");
  // With some tracks left out, the blame would fall on those that remain.
  const during = { ...state.scope.value, tracks: undefined };
  const loaded = useRoute<{ findings: Finding[] }>("findings", available ? during : null);
  const [withOthers, setWithOthers] = useState(false);
  if (!available) return null;
  const all = loaded.value?.findings ?? [];
  const chosen = state.scope.value.tracks;
  const near = all.filter(
    ({ track_id: track }) => !chosen || typeof track !== "number" || chosen.includes(track),
  );
  const others = all.length - near.length;
  const findings = withOthers ? all : near;
  const count = findings.length;
  return (
    <section class="stack findings" aria-label="Findings">
      <PanelBar>
        <h2>{count ? plural(count, "finding") : "Findings"}</h2>
        {state.area.value && <span class="muted">in the selected area</span>}
        {others > 0 && (
          <Check
            label={`${formatCount(others)} on other tracks`}
            value={withOthers}
            onChange={setWithOthers}
          />
        )}
      </PanelBar>
      <Await loaded={loaded}>
        {() =>
          findings.length > 0 ? (
            <ul>
              {findings.map((finding, index) => (
                <FindingRow key={index} finding={finding} />
              ))}
            </ul>
          ) : (
            <Notice title="Nothing stands out">
              {others > 0
                ? "What was found in this time lies on tracks that are not selected."
                : "No known cause of slowness was found. Start from the names with the most self time."}
            </Notice>
          )
        }
      </Await>
    </section>
  );
}
