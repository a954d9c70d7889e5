import { formatCount, formatDuration, type Track } from "../../kit";
import { NODE, type Spot } from "./layout";

export interface Figures {
  element: string;
  fps: number;
  time_ns: number | null;
  busy_share: number | null;
  cpu_share: number | null;
  /** Such as "3/8". */
  level: string | null;
  wait_ns: number | null;
  dropped: number | null;
}

export interface Verdict {
  kind: string;
  subject: string;
  severity: "info" | "warning" | "error";
  message: string;
}

const DEFINITIONS = {
  time: "Time: the mean for one buffer in this element, with its probes and callbacks",
  busy: "Busy: the share of real time that goes to this element",
  wait: "Wait: how long a buffer stays in this queue, on average",
  level: "Level: how many buffers this queue usually holds, and its limit",
  fps: "Rate: the buffers that it passes on each second while the stream flows",
  cpu: "CPU: what its streaming threads use; 100% is one core",
  dropped: "Dropped: the buffers that it threw away",
};

const duration = (ns: number) => formatDuration(BigInt(ns));
const px = (length: number) => `${length}px`;
const percent = (share: number) => `${Math.round(100 * share)}%`;

function fullness(level: string): number {
  const [buffers = 0, limit] = level.split("/").map(Number);
  return limit ? buffers / limit : 0;
}

function Figure(props: { of: keyof typeof DEFINITIONS; text: string | null | false }) {
  return props.text ? <span title={DEFINITIONS[props.of]}>{props.text}</span> : null;
}

export function Element(props: {
  figures: Figures;
  spot: Spot;
  track?: Track;
  verdict?: Verdict;
  chosen: boolean;
  outside: boolean;
  onClick: () => void;
}) {
  const { figures, spot, track, verdict } = props;
  const { element, fps, time_ns, busy_share, cpu_share, level, wait_ns, dropped } = figures;
  const share = level === null ? (busy_share ?? 0) : fullness(level);
  const isQueue = level !== null || wait_ns !== null;
  return (
    <button
      class={`pipeline-element ${verdict?.severity ?? ""} ${isQueue ? "queue" : ""} ${props.outside ? "outside" : ""}`}
      style={{ left: px(spot.x), top: px(spot.y), width: px(NODE.width), height: px(NODE.height) }}
      aria-pressed={props.chosen}
      data-element={element}
      onClick={props.onClick}
    >
      {verdict && <mark title={verdict.message}>{verdict.kind.replaceAll("_", " ")}</mark>}
      <strong title={[element, track?.description].filter(Boolean).join(": ")}>{element}</strong>
      <span class="pipeline-figures">
        <Figure of="time" text={time_ns !== null && duration(time_ns)} />
        <Figure of="busy" text={busy_share !== null && `${percent(busy_share)} busy`} />
        <Figure of="level" text={level} />
        <Figure of="wait" text={wait_ns !== null && `${duration(wait_ns)} wait`} />
      </span>
      <span class="pipeline-figures muted">
        <Figure of="fps" text={`${fps < 10 ? fps : formatCount(Math.round(fps))} fps`} />
        {dropped ? (
          <Figure of="dropped" text={`${formatCount(dropped)} dropped`} />
        ) : (
          <Figure of="cpu" text={cpu_share !== null && `${percent(cpu_share)} CPU`} />
        )}
      </span>
      <span class="pipeline-share" style={{ width: percent(Math.min(share, 1)) }} />
    </button>
  );
}
