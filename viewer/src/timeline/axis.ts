import type { State } from "../state/state";
import { formatExact } from "../time/format";
import { clamp, shareOf } from "../time/viewport";
import { colorsOf } from "./colors";
import { drawMeasured } from "./overlay";
import { fillSharp, type Painter } from "./surface";
import { drawTag, setFont, TAG_HEIGHT, tagWidth } from "./text";

/** Times from the start of the trace, and the length of the measured range. */
export function axisPainter(state: State): Painter {
  return {
    draw(sheet) {
      const { ctx, height } = sheet;
      const colors = colorsOf(state.theme.value);
      const width = state.width.value;
      const xOf = (ts: bigint) => shareOf(state.view.value, ts) * width;
      setFont(sheet, colors);
      const measured = drawMeasured(sheet, state, xOf);
      const text = measured ? formatExact(measured.length) : "";
      const across = tagWidth(sheet, text);
      const visible = measured && measured.right >= 0 && measured.left <= width;
      const tagX = visible
        ? clamp((measured.left + measured.right - across) / 2, 0, width - across)
        : Infinity;

      ctx.fillStyle = colors.muted;
      for (const { x, label } of state.ticks.value) {
        const labelEnd = x + tagWidth(sheet, label);
        ctx.globalAlpha = 0.45;
        fillSharp(sheet, x, 6, 1, height);
        ctx.globalAlpha = 1;
        const underTag = labelEnd > tagX && x < tagX + across;
        if (x >= 0 && labelEnd <= sheet.width && !underTag) ctx.fillText(label, x + 5, height - 8);
      }
      if (visible) {
        const at = { x: tagX, y: (height - TAG_HEIGHT) / 2 };
        drawTag(sheet, text, at, { ink: colors.canvas, plate: colors.accent });
      }
    },
  };
}
