import { useState } from "preact/hooks";
import {
  Await,
  type Diagnostic,
  type Fact,
  Facts,
  formatDuration,
  formatTime,
  formatValue,
  goToTrack,
  Icon,
  IconButton,
  Notice,
  PanelBar,
  plural,
  pointOut,
  type State,
  useRoute,
  useViewer,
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
}

const SEVERITIES = { error: "Serious", warning: "Warning", info: "Note" };

function show(state: State, { ts, dur, track_id: track }: Finding): void {
  if (typeof track === "number") goToTrack(state, track);
  if (ts !== null) pointOut(state, ts, dur);
}

function factOf([key, value]: [string, unknown]): Fact {
  const term = key.replace(/_ns$/, "").replaceAll("_", " ");
  if (value === null || typeof value === "string") return [term, value];
  if (typeof value !== "number" && typeof value !== "bigint") {
    return [term, JSON.stringify(value, (_, v: unknown) => (typeof v === "bigint" ? `${v}` : v))];
  }
  if (key.endsWith("_ns")) return [term, formatDuration(value)];
  const number = Number(value);
  return [term, formatValue(Number.isInteger(number) ? number : +number.toPrecision(4), null)];
}

function FindingRow({ finding }: { finding: Finding }) {
  const { state } = useViewer();
  const [open, setOpen] = useState(false);
  const { severity, message, advice, ts, dur } = finding;
  const evidence = Object.entries(finding.evidence);
  const hasPlace = ts !== null || typeof finding.track_id === "number";
  return (
    <li class={`finding ${severity}`}>
      <span class="severity" role="img" aria-label={SEVERITIES[severity]}>
        <Icon name={severity === "info" ? "info" : "warning"} />
      </span>
      <div>
        {hasPlace ? (
          <button class="link" title="Show it on the timeline" onClick={() => show(state, finding)}>
            <span class="message">{message}</span>{" "}
            <span class="place">
              {ts === null
                ? "Show"
                : `Show ${formatTime(ts - state.trace.value.start, 0, dur && dur / 10n)}`}
            </span>
          </button>
        ) : (
          <p class="message">{message}</p>
        )}
        {advice && <p class="muted">{advice}</p>}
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
  const loaded = useRoute<{ findings: Finding[] }>("findings", available ? {} : null);
  if (!available) return null;
  const count = loaded.value?.findings.length;
  return (
    <section class="stack findings" aria-label="Findings">
      <PanelBar>
        <h2>{count ? plural(count, "finding") : "Findings"}</h2>
        {state.area.value && <span class="muted">in the whole trace</span>}
      </PanelBar>
      <Await loaded={loaded}>
        {({ findings }) =>
          findings.length > 0 ? (
            <ul>
              {findings.map((finding, index) => (
                <FindingRow key={index} finding={finding} />
              ))}
            </ul>
          ) : (
            <Notice title="Nothing stands out">
              No known cause of slowness was found. Start from the names with the most self time.
            </Notice>
          )
        }
      </Await>
    </section>
  );
}
