import { colorsOf, fillSharp, fitText, setFont, type State } from "../../kit";
import { HEADER_HEIGHT, isHeading } from "../../state/layout";
import { contextOf, isolated } from "../../timeline/surface";

/** The timeline as it is on screen: its canvases, with the track names drawn beside them. */
export function pictureOf(state: State): HTMLCanvasElement {
  const timeline = document.querySelector(".timeline") as HTMLElement;
  const whole = timeline.getBoundingClientRect();
  const canvas = document.createElement("canvas");
  const ratio = devicePixelRatio;
  [canvas.width, canvas.height] = [whole.width * ratio, whole.height * ratio];
  const ctx = contextOf(canvas);
  const sheet = { ctx, ratio, width: whole.width, height: whole.height };
  const colors = colorsOf(state.theme.value);
  const names = state.namesWidth.value;
  const write = (text: string, x: number, y: number, color = colors.text) => {
    ctx.fillStyle = color;
    ctx.fillText(fitText(ctx, text, names - x - 6).text, x, y);
  };

  ctx.scale(ratio, ratio);
  setFont(sheet, colors);
  ctx.fillStyle = colors.canvas;
  ctx.fillRect(0, 0, whole.width, whole.height);
  for (const part of timeline.querySelectorAll("canvas")) {
    const { left, top, width, height } = part.getBoundingClientRect();
    if (width * height > 0) ctx.drawImage(part, left - whole.left, top - whole.top, width, height);
  }
  write(state.trace.value.title, 12, 23);
  for (const strip of timeline.querySelectorAll<HTMLElement>(".corner.strip")) {
    write(strip.firstChild?.textContent ?? "", 12, strip.offsetTop + 20, colors.muted);
  }

  const tracksTop =
    (timeline.querySelector(".scene") ?? timeline).getBoundingClientRect().top - whole.top;
  const drawNames = () => {
    for (const entry of [...state.scrolledEntries.value, ...state.fixedEntries.value]) {
      const y = tracksTop + state.screenY(entry.top);
      const isFixed = entry.top < state.fixedHeight.value;
      const inSight = isFixed ? y : Math.max(y, tracksTop + state.fixedHeight.value);
      ctx.fillStyle = isHeading(entry) ? colors.surface : colors.canvas;
      fillSharp(sheet, 0, y, names, entry.height);
      ctx.fillStyle = colors.line;
      fillSharp(sheet, 0, y + entry.height - 1, names, 1);
      const baseline = Math.min(inSight, y + entry.height - HEADER_HEIGHT) + 16;
      write(
        `${entry.node.name} ${entry.node.detail}`,
        12 + 12 * Math.min(entry.indent, 6),
        baseline,
      );
    }
  };
  isolated(sheet, drawNames, { y: tracksTop, height: state.height.value });
  ctx.fillStyle = colors.border;
  fillSharp(sheet, names - 1, 0, 1, whole.height);
  fillSharp(sheet, 0, tracksTop - 1, whole.width, 1);
  return canvas;
}
