/** The strip that shows the whole trace's activity, with the view as a window on it. */
import { setView } from "../state/actions";
import type { Point, State } from "../state/state";
import { clamp, panned, placing, timeAt, wholeTrace } from "../time/viewport";
import { colorsOf } from "./colors";
import type { Gesture } from "./drag";
import { fillSharp, type Painter } from "./surface";

const GRIP_REACH = 5;

function geometry(state: State) {
  const whole = wholeTrace(state.trace.value);
  const view = state.view.value;
  const width = state.width.value;
  const scale = width / whole.span;
  const xOf = (ts: bigint) => (Number(ts - whole.origin) - whole.fraction) * scale;
  const left = xOf(view.origin) + view.fraction * scale;
  return { whole, view, width, scale, xOf, left, right: left + view.span * scale };
}

export function overviewPainter(state: State): Painter {
  return {
    draw(sheet) {
      const { ctx, height } = sheet;
      const colors = colorsOf(state.theme.value);
      const { xOf, left, right, width } = geometry(state);
      const counts = state.overview.value;
      const from = xOf(state.trace.value.start);
      const binWidth = (xOf(state.trace.value.end) - from) / counts.length;
      const most = Math.max(1, ...counts);

      // Sharp bars cost far less than a smooth outline, and this is drawn in every frame of a move.
      const snap = (x: number) => Math.round(x * sheet.ratio) / sheet.ratio;
      const drawBars = (low: number, high: number, color: string, opacity: number) => {
        ctx.fillStyle = color;
        ctx.globalAlpha = opacity;
        counts.forEach((count, bin) => {
          const start = snap(Math.max(from + bin * binWidth, low));
          const end = snap(Math.min(from + (bin + 1) * binWidth, high));
          // The square root keeps quiet stretches visible beside a burst.
          const tall = snap(Math.max(1.5, Math.sqrt(count / most) * (height - 5)));
          if (count > 0 && end > start) ctx.fillRect(start, height - tall, end - start, tall);
        });
      };
      drawBars(0, left, colors.muted, 0.3);
      drawBars(right, width, colors.muted, 0.3);
      drawBars(left, right, colors.accent, 0.5);
      ctx.globalAlpha = 0.08;
      fillSharp(sheet, left, 0, right - left, height);

      ctx.fillStyle = colors.accent;
      ctx.globalAlpha = 1;
      for (const edge of [left, right]) {
        const x = clamp(edge, 0, width - 1);
        fillSharp(sheet, x, 0, 1, height);
        fillSharp(sheet, x - 1, height / 2 - 7, 3, 14);
      }
    },
  };
}

/** What a press at `x` would take hold of. */
export function gripAt(state: State, x: number): "left" | "right" | "window" | "outside" {
  const { left, right, width } = geometry(state);
  if (x < left - GRIP_REACH || x > right + GRIP_REACH) return "outside";
  if (right - left < 3 * GRIP_REACH) return "window";
  if (x < left + GRIP_REACH) return "left";
  if (x > right - GRIP_REACH) return "right";
  // A window on the whole trace cannot move, so a drag in it picks a new one.
  return right - left > width - 1 ? "outside" : "window";
}

export function overviewGesture(state: State, start: Point): Gesture {
  const { whole, view, width, scale, left, right } = geometry(state);
  const grip = gripAt(state, start.x);
  const fixed = grip === "left" ? right : grip === "right" ? left : start.x;
  return {
    move({ x }) {
      if (grip === "window") {
        setView(state, panned(view, (x - start.x) / scale / view.span));
      } else {
        const moved = clamp(x, 0, width);
        const span = Math.max(Math.abs(moved - fixed), 1) / scale;
        setView(state, { ...panned(whole, Math.min(moved, fixed) / width), span });
      }
    },
    click: ({ x }) => setView(state, placing(timeAt(whole, x / width), 0.5, view.span)),
  };
}
