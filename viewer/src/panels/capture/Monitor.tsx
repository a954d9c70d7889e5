import { formatDuration, Notice } from "../../kit";
import { type FrameTimes, program, traceFrames, whyNoFrames } from "./program";

export const HISTORY = 120;
const BUDGET_NS = 1e9 / 60;

/** A program that keeps frame times reports them at any time; otherwise a trace must be growing. */
export const monitored = (): FrameTimes[] =>
  program.value && !program.value.streams ? program.value.frames : traceFrames.value;

export function formatRate({ rate, mean }: FrameTimes): string {
  const perSecond = rate ?? 1e9 / Math.max(mean, 1);
  return `${perSecond.toFixed(perSecond < 100 ? 1 : 0)} fps`;
}

function whyEmpty(): string {
  if (whyNoFrames.value) return `No frames: ${whyNoFrames.value}.`;
  if (program.value?.streams === false) {
    return "The program reports no frames. It needs EASY_MAIN_THREAD, and a block around each frame.";
  }
  return "The frame rate shows here during a capture.";
}

export function Monitor() {
  const frames = monitored();
  const latest = frames.at(-1);
  if (!latest) return <Notice>{whyEmpty()}</Notice>;
  const top = 1.15 * Math.max(...frames.map(({ max }) => max), 1);
  const yOf = (ns: number) => 100 - (100 * ns) / top;
  const width = Math.max(frames.length, HISTORY / 4) - 1;
  const line = (key: "mean" | "max") =>
    frames.map((each, at) => `${width - frames.length + at + 1},${yOf(each[key])}`).join(" ");
  return (
    <section class="capture-monitor" aria-label="Frame rate">
      <p>
        <strong>{formatRate(latest)}</strong>
        <span class="capture-key mean">mean {formatDuration(latest.mean)}</span>
        <span class="capture-key max">worst {formatDuration(latest.max)}</span>
        {BUDGET_NS < top && <span class="capture-key budget">60 fps</span>}
      </p>
      <span class="muted capture-scale">{formatDuration(top)}</span>
      <svg viewBox={`0 0 ${width} 100`} preserveAspectRatio="none" aria-hidden="true">
        <path class="budget" d={`M0 ${yOf(BUDGET_NS)}H${width}`} />
        <polyline class="max" points={line("max")} />
        <polyline class="mean" points={line("mean")} />
      </svg>
    </section>
  );
}
