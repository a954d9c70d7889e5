import { useSignal } from "@preact/signals";
import { frameParameters, stripBounds, typedNanoseconds } from "../../analysis/choices";
import { goToFrame } from "../../analysis/FrameList";
import { type ByColumn, type FrameRow, useRows } from "../../analysis/replies";
import {
  Canvas,
  colorsOf,
  drawTag,
  fillSharp,
  formatCount,
  formatDuration,
  IconButton,
  type Point,
  pointIn,
  rangeOf,
  shareOf,
  type Sheet,
  type State,
  TipBox,
  useRoute,
  useViewer,
  wholeTrace,
} from "../../kit";

export interface StripReply extends ByColumn {
  count: number;
  is_guess: boolean;
  /** If not, each frame is the slowest of a slice of time. */
  is_complete: boolean;
  budget: number;
  over_budget: number;
  rate: number | null;
  /** The last second. */
  latest: { rate: number | null; mean: number; max: number };
}

/** The strip is at most this many budgets high, so that one long frame does not flatten the rest. */
const TALLEST = 3;
const REACH = 4;

/** A range around the view that changes only when the view has moved far. */
function coarseRange(state: State) {
  const { start, end } = rangeOf(state.view.value);
  const step = 2n ** BigInt(Math.ceil(Math.log2(Math.max(Number(end - start), 2))) - 1);
  return { start: (start / step - 1n) * step, end: (end / step + 2n) * step };
}

/** Whether the strip keeps to the whole trace, and so leads to frames that are out of view. */
const showsWholeTrace = (state: State) => state.keep("frames.whole", false);

/** Loads the frames near the view, if the whole trace has too many. */
function useFrames(whole: StripReply): FrameRow[] {
  const { state } = useViewer();
  const given =
    whole.is_complete || showsWholeTrace(state).value
      ? null
      : { ...frameParameters(state), ...coarseRange(state), slices: 4000 };
  return useRows<FrameRow>(useRoute<StripReply>("frame_strip", given).value ?? whole);
}

export function Strip({ whole }: { whole: StripReply }) {
  const { state } = useViewer();
  const frames = useFrames(whole);
  const { low, high } = stripBounds(state);
  const hovered = useSignal<{ frame: FrameRow; at: Point } | null>(null);
  const isWhole = showsWholeTrace(state);
  const shownView = () => (isWhole.value ? wholeTrace(state.trace.value) : state.view.value);
  const extentOf = (frame: FrameRow, width: number) => {
    const view = shownView();
    const left = shareOf(view, frame.ts) * width;
    return [left, left + Math.max((frame.dur / view.span) * width, 1)] as const;
  };

  const draw = (sheet: Sheet) => {
    const { ctx, width, height } = sheet;
    const colors = colorsOf(state.theme.value);
    const slowest = frames.reduce((most, { dur }) => Math.max(most, dur), 0);
    const foot = typedNanoseconds(low.value) ?? 0;
    const usual = Math.min(Math.max(slowest, 1.3 * whole.budget), TALLEST * whole.budget);
    const tops = [typedNanoseconds(high.value) ?? 0, usual, slowest];
    const top = tops.find((each) => each > foot) ?? 2 * foot;
    const heightOf = (dur: number) =>
      Math.max(Math.min((dur - foot) / (top - foot), 1) * (height - 3), 1);
    if (isWhole.value) {
      const { start, end } = rangeOf(state.view.value);
      const [left, right] = [
        shareOf(shownView(), start) * width,
        shareOf(shownView(), end) * width,
      ];
      ctx.fillStyle = colors.accent;
      ctx.globalAlpha = 0.2;
      fillSharp(sheet, left - 1, 0, right - left + 2, height);
    }
    for (const isOver of [false, true]) {
      ctx.fillStyle = isOver ? colors.danger : colors.accent;
      ctx.globalAlpha = isOver ? 1 : 0.55;
      for (const frame of frames) {
        const [left, right] = extentOf(frame, width);
        if (frame.dur > whole.budget !== isOver || right < 0 || left > width) continue;
        const [from, to] = [Math.max(left, 0), Math.min(right, width + 1)];
        const across = Math.max(to - from > 3 ? to - from - 1 : to - from, isOver ? 2 : 1);
        fillSharp(sheet, from, height - heightOf(frame.dur), across, heightOf(frame.dur));
      }
    }
    if (whole.budget < foot || whole.budget > top) return;
    const y = height - heightOf(whole.budget);
    ctx.fillStyle = colors.text;
    ctx.globalAlpha = 0.6;
    for (let x = 0; x < width; x += 7) fillSharp(sheet, x, y, 4, 1);
    const style = { ink: colors.muted, plate: colors.canvas, opacity: 0.85 };
    drawTag(
      sheet,
      `budget ${formatDuration(whole.budget)}`,
      { x: 2, y: Math.max(y - 15, 0) },
      style,
    );
  };

  const hover = (event: MouseEvent) => {
    const canvas = event.currentTarget as Element;
    const at = pointIn(canvas, event);
    const within = (reach: number) => (frame: FrameRow) => {
      const [left, right] = extentOf(frame, canvas.clientWidth);
      return at.x >= left - reach && at.x <= right + reach && (reach === 0 || right - left < 8);
    };
    const near = frames.filter((frame) => within(0)(frame) || within(REACH)(frame));
    const [frame] = near.sort((a, b) => b.dur - a.dur);
    hovered.value = frame ? { frame, at } : null;
  };
  const Hover = () => {
    if (!hovered.value) return null;
    const { frame, at } = hovered.value;
    const over =
      frame.dur > whole.budget ? `, ${formatDuration(frame.dur - whole.budget)} over` : "";
    const title = `Frame ${formatCount(frame.number)}: ${formatDuration(frame.dur)}${over}`;
    return <TipBox tip={{ title, lines: [] }} at={at} />;
  };
  return (
    <div class="frames-strip">
      <Canvas
        role="img"
        aria-label="Frame times"
        draw={draw}
        onPointerMove={hover}
        onPointerLeave={() => (hovered.value = null)}
        onClick={(event) => {
          hover(event);
          if (hovered.value) goToFrame(state, hovered.value.frame);
        }}
      />
      <Hover />
    </div>
  );
}

/** While the trace grows, this is the frame-rate monitor: it gives the last second. */
export function Rate({ whole }: { whole: StripReply }) {
  const { state } = useViewer();
  const isLive = state.trace.value.live;
  const isWhole = showsWholeTrace(state);
  const { rate } = isLive ? whole.latest : whole;
  const rest = isLive
    ? `mean ${formatDuration(whole.latest.mean)}, worst ${formatDuration(whole.latest.max)}`
    : `${formatCount(whole.over_budget)} over budget`;
  return (
    <>
      {(!isLive || isWhole.value) && (
        <IconButton
          icon="fit"
          label="Frame times of the whole trace"
          pressed={isWhole.value}
          onClick={() => (isWhole.value = !isWhole.value)}
        />
      )}
      <span class="frames-rate" role="group" aria-label="Frame rate">
        {rate !== null && <strong>{`${rate.toFixed(1)} fps${isLive ? " now" : ""}`}</strong>}
        <span class="muted">{rest}</span>
      </span>
    </>
  );
}
