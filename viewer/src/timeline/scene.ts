/** The tracks themselves. Hovering and selecting draw on the overlay, and leave this alone. */
import { batch } from "@preact/signals";
import type { TileAddress } from "../data/tile";
import { isHeading } from "../state/layout";
import type { State } from "../state/state";
import { colorsOf } from "./colors";
import { Frame } from "./frame";
import { type Emphasis, MarkPainter } from "./marks";
import { Raster } from "./raster";
import { fillSharp, isolated, type Painter, type Sheet } from "./surface";
import { setFont } from "./text";
import { drawValues } from "./values";

/** No row of marks is lower, so this bounds how many a screen can hold. */
const LOWEST_ROW = 10;

function drawBackdrop(sheet: Sheet, frame: Frame, state: State): void {
  const { ctx, width, height } = sheet;
  const colors = colorsOf(state.theme.value);
  ctx.fillStyle = colors.canvas;
  ctx.fillRect(0, 0, width + 1, height + 1);
  ctx.fillStyle = colors.grid;
  for (const { x } of state.ticks.value) fillSharp(sheet, x, 0, 1, height);
  for (const entry of frame.entries) {
    const y = frame.screenY(entry.top);
    ctx.fillStyle = colors.surface;
    if (isHeading(entry)) fillSharp(sheet, 0, y, width, entry.height);
    ctx.fillStyle = colors.line;
    fillSharp(sheet, 0, y + entry.height - 1, width, 1);
  }
}

/** Null while every name is drawn in full. */
function emphasisOf(state: State): ((name: string) => Emphasis) | null {
  const searched = state.searchText.value.toLowerCase();
  const highlighted = state.highlighted.value;
  const hiding = state.features.value.filter((feature) => feature.hidesName !== undefined);
  if (!searched && !highlighted && hiding.length === 0) return null;
  return (name) => {
    if (hiding.some((feature) => feature.hidesName?.(name))) return "hidden";
    if (searched) return name.toLowerCase().includes(searched) ? "full" : "dimmed";
    return !highlighted || name === highlighted ? "full" : "dimmed";
  };
}

function drawEntries(sheet: Sheet, frame: Frame, state: State, raster: Raster): void {
  const colors = colorsOf(state.theme.value);
  drawBackdrop(sheet, frame, state);
  raster.begin(Math.max(sheet.ctx.canvas.width, 1), Math.ceil(sheet.height / LOWEST_ROW) + 2);
  const marks = new MarkPainter(
    sheet,
    frame,
    raster,
    colors,
    emphasisOf(state),
    state.showLabels.value,
  );
  for (const entry of frame.entries) {
    for (const lane of entry.lanes) {
      if (lane.layer.kind !== "values") marks.add(entry, lane);
      else drawValues(sheet, frame, lane, colors, state.trace.value.end);
    }
  }
  marks.paint();
  for (const { extra, top, height } of frame.entries.flatMap(({ extras }) => extras)) {
    const box = { y: frame.screenY(top), height };
    isolated(sheet, () => extra.draw(sheet, frame, box), box);
  }
  for (const feature of state.features.value) isolated(sheet, () => feature.paint?.(sheet, frame));
}

export function scenePainter(state: State): Painter {
  const raster = new Raster();
  const setDrawn = (drawn: boolean, busy = false) => {
    state.drawn.value = drawn;
    document.documentElement.dataset.state = drawn && !busy ? "ready" : "loading";
    if (drawn && !state.painted.peek()) {
      performance.mark("traceglass:first-paint");
      state.painted.value = true;
    }
  };

  return {
    opaque: true,

    resized(width, height) {
      batch(() => {
        state.width.value = width;
        state.height.value = height;
      });
    },

    invalidated: () => setDrawn(false),

    draw(sheet) {
      const colors = colorsOf(state.theme.value);
      const fixed = state.fixedHeight.value;
      state.ownColors.valueOf(); // marks only peek at it, which is quicker
      setFont(sheet, colors);
      const scrolled = new Frame(state, state.scrolledEntries.value);
      drawEntries(sheet, scrolled, state, raster);
      let wanted: TileAddress[] = scrolled.wanted;
      if (fixed > 0) {
        const pinned = new Frame(state, state.fixedEntries.value);
        isolated(sheet, () => drawEntries(sheet, pinned, state, raster), { y: 0, height: fixed });
        sheet.ctx.fillStyle = colors.muted;
        fillSharp(sheet, 0, fixed - 1, sheet.width, 1);
        wanted = [...pinned.wanted, ...wanted];
      }
      const features = state.features.value;
      const complete = state.tiles.require(wanted, state.trace.value.generation);
      setDrawn(
        complete,
        features.some((feature) => feature.busy?.()),
      );
    },
  };
}
