/** Draws spans, instants, samples and losses. */
import type { Label, Tile } from "../data/tile";
import type { Entry, Lane } from "../state/layout";
import { formatDuration } from "../time/format";
import { clamp } from "../time/viewport";
import { type Colors, cssColor, inkOn, rgbOf } from "./colors";
import type { Frame, Slice } from "./frame";
import type { Raster } from "./raster";
import { fillSharp, type Sheet } from "./surface";
import { fitText, tagWidth } from "./text";

/** A mark is shaded by the share of its pixels that it covers, from this opacity up. */
const FAINTEST = 0.55;
const DIMMED = { rgb: 0x8a919c, opacity: 0.2 };
const MIN_LABEL_WIDTH = 24;
const LABEL_INSET = 4;
const DIAMOND_RADIUS = 4.5;
const MIN_LOSS_WIDTH = 3;
const HATCH_SPACING = 7;
const FADE_WIDTH = 24;

type Look = NonNullable<Label["look"]>;
export type Emphasis = Look["emphasis"];

let passes = 0;

interface Bar {
  tile: Tile;
  mark: number;
  left: number;
  right: number;
  y: number;
  height: number;
}

/** Collects one frame's marks, and paints them in as few canvas calls as it can. */
export class MarkPainter {
  private readonly labelled: Bar[] = [];
  private readonly unfinished: Bar[] = [];
  private readonly diamonds: Bar[] = [];
  private readonly losses: { left: number; right: number; y: number; entry: Entry }[] = [];
  private readonly pass = ++passes;

  constructor(
    private readonly sheet: Sheet,
    private readonly frame: Frame,
    private readonly raster: Raster,
    private readonly colors: Colors,
    private readonly emphasisOf: ((name: string) => Emphasis) | null,
    private readonly showLabels: boolean,
  ) {}

  add(entry: Entry, lane: Lane): void {
    for (const [row, slices] of this.frame.rows(lane)) {
      const y = this.frame.yOf(lane, row);
      if (lane.layer.kind === "losses") this.addLosses(slices, row, y, entry);
      else if (lane.layer.kind === "spans") this.addSpans(slices, row, y, lane.rowHeight - 1);
      else this.addTicks(slices, row, y, lane);
    }
  }

  paint(): void {
    this.raster.flush(this.sheet);
    for (const bar of this.unfinished) this.paintUnfinished(bar);
    for (const bar of this.labelled) this.paintLabel(bar);
    for (const bar of this.diamonds) this.paintDiamond(bar);
    for (const { left, right, y, entry } of this.losses) this.paintLoss(left, right, y, entry);
  }

  private look(label: Label): Look {
    if (label.look?.pass === this.pass) return label.look;
    const emphasis = label.isLeftOut ? "dimmed" : (this.emphasisOf?.(label.name) ?? "full");
    return (label.look = { pass: this.pass, rgb: rgbOf(label, this.colors.theme), emphasis });
  }

  private isDimmed(label: Label): boolean {
    return this.look(label).emphasis !== "full";
  }

  private fill(look: Look, left: number, right: number, opacity = 1, parted = false): void {
    const { ratio } = this.sheet;
    const from = Math.round(Math.max(left, -1) * ratio);
    let to = Math.max(Math.round(right * ratio), from + Math.max(1, Math.floor(ratio)));
    // A hairline tells neighbours of one colour apart.
    if (parted && right - left > 4) to--;
    if (look.emphasis !== "full") this.raster.fill(from, to, DIMMED.rgb, DIMMED.opacity);
    else this.raster.fill(from, to, look.rgb, opacity);
  }

  private addSpans(slices: Slice[], row: number, y: number, height: number): void {
    this.raster.addRow(y, height);
    let paintedTo = -Infinity;
    let solidTo = -Infinity;
    this.frame.eachMark(slices, row, (tile, mark, from, to) => {
      if (this.frame.isTooNarrow(tile, mark)) return;
      const look = this.look(tile.label(mark));
      if (look.emphasis === "hidden") return;
      const left = Math.max(from, -1);
      const right = Math.min(to, this.frame.width + 1);
      const exact = tile.count(mark) === 1;
      const share = (exact ? 1 : tile.covered(mark)) * Math.min(right - left, 1);
      // Thin marks get up to a pixel more, or rounding would comb a solid run with false gaps.
      const widened = exact ? clamp(left + 2, right, right + 1) : right + 1;
      // Shading tells density within a run. A thin mark on its own needs its full colour to show.
      const opacity = left > paintedTo + 2 ? 1 : FAINTEST + (1 - FAINTEST) * share;
      // A thin mark is drawn wider than it is, which must not be at the cost of a real span.
      const solid = exact && right - left >= 1;
      const start = solid ? left : Math.max(left, solidTo);
      if (start >= widened) return;
      if (solid) solidTo = right;
      this.fill(look, start, widened, opacity, exact);
      paintedTo = widened;
      if (!exact || right - left < HATCH_SPACING) return;
      const bar = { tile, mark, left, right, y, height };
      if (tile.unfinished(mark)) this.unfinished.push(bar);
      if (this.showLabels && right - left >= MIN_LABEL_WIDTH) this.labelled.push(bar);
    });
  }

  /** Samples are ticks. So are instants in a crowd; those with room become named diamonds. */
  private addTicks(slices: Slice[], row: number, y: number, lane: Lane): void {
    const height = lane.rowHeight - 1;
    this.raster.addRow(y + 2, height - 4);
    const ticks: Bar[] = [];
    this.frame.eachMark(slices, row, (tile, mark, left, right) => {
      const look = this.look(tile.label(mark));
      if (look.emphasis === "hidden") return;
      this.fill(look, left - 0.5, Math.max(right, left + 1));
      if (lane.layer.kind !== "instants" || tile.label(mark).isLeftOut) return;
      ticks.push({ tile, mark, left, right, y, height });
    });
    ticks.forEach((tick, position) => {
      const before = ticks[position - 1]?.right ?? -Infinity;
      const after = ticks[position + 1]?.left ?? this.frame.width + DIAMOND_RADIUS;
      if (Math.min(tick.left - before, after - tick.left) < DIAMOND_RADIUS) return;
      this.diamonds.push({ ...tick, right: after });
    });
  }

  private addLosses(slices: Slice[], row: number, y: number, entry: Entry): void {
    this.frame.eachMark(slices, row, (_tile, _mark, from, to) => {
      const left = Math.max(from, 0);
      const right = Math.max(Math.min(to, this.frame.width), left + MIN_LOSS_WIDTH);
      const before = this.losses.at(-1);
      if (before?.y === y && left <= before.right) before.right = Math.max(before.right, right);
      else this.losses.push({ left, right, y, entry });
    });
  }

  private paintLabel({ tile, mark, left, right, y, height }: Bar): void {
    const { ctx } = this.sheet;
    const label = tile.label(mark);
    const x = Math.round(Math.max(left, 0)) + LABEL_INSET;
    const room = right - x - 2;
    const name = fitText(ctx, label.name, room);
    const baseline = y + height - 4;
    const dimmed = this.isDimmed(label);
    ctx.fillStyle = dimmed ? this.colors.muted : inkOn(rgbOf(label, this.colors.theme));
    ctx.fillText(name.text, x, baseline);
    if (room - name.width < 70) return;
    const length = tile.end(mark) - tile.start(mark);
    ctx.globalAlpha = 0.72;
    const note = tile.unfinished(mark) ? "unfinished" : formatDuration(length);
    ctx.fillText(note, x + name.width + 7, baseline);
    ctx.globalAlpha = 1;
  }

  /** Hatched along its length, and fading out where an end would be. */
  private paintUnfinished({ left, right, y, height }: Bar): void {
    const { ctx } = this.sheet;
    ctx.fillStyle = hatch(this.sheet, this.colors.canvas);
    ctx.fillRect(left, y, right - left, height);
    const fadeFrom = Math.max(right - FADE_WIDTH, (left + right) / 2);
    const fade = ctx.createLinearGradient(fadeFrom, 0, right, 0);
    fade.addColorStop(0, `${this.colors.canvas}00`);
    fade.addColorStop(1, this.colors.canvas);
    ctx.fillStyle = fade;
    ctx.fillRect(fadeFrom, y, right - fadeFrom, height);
  }

  private paintDiamond({ tile, mark, left: x, right: next, y, height }: Bar): void {
    const { ctx } = this.sheet;
    const label = tile.label(mark);
    if (this.isDimmed(label)) return;
    const middle = y + height / 2;
    ctx.beginPath();
    ctx.moveTo(x - DIAMOND_RADIUS, middle);
    ctx.lineTo(x, middle - DIAMOND_RADIUS - 1);
    ctx.lineTo(x + DIAMOND_RADIUS, middle);
    ctx.lineTo(x, middle + DIAMOND_RADIUS + 1);
    ctx.fillStyle = cssColor(rgbOf(label, this.colors.theme));
    ctx.fill();
    // So small a mark would be lost in a pale colour of the trace's own.
    if (label.argb) {
      ctx.closePath();
      ctx.strokeStyle = `${this.colors.muted}80`;
      ctx.stroke();
    }
    const room = next - x - 4 * DIAMOND_RADIUS;
    if (!this.showLabels || room < 2 * MIN_LABEL_WIDTH) return;
    const more = tile.count(mark) > 1 ? ` +${tile.count(mark) - 1}` : "";
    ctx.fillStyle = this.colors.muted;
    ctx.fillText(fitText(ctx, label.name + more, room).text, x + DIAMOND_RADIUS + 3, middle + 3.5);
  }

  /** A solid mark in the lane, and a wash down the whole track, whose data it puts in doubt. */
  private paintLoss(left: number, right: number, y: number, entry: Entry): void {
    const { ctx } = this.sheet;
    ctx.fillStyle = this.colors.danger;
    ctx.globalAlpha = 0.16;
    fillSharp(this.sheet, left, this.frame.screenY(entry.top), right - left, entry.height);
    ctx.globalAlpha = 1;
    fillSharp(this.sheet, left, y, right - left, 12);
    ctx.fillStyle = this.colors.canvas;
    if (right - left >= tagWidth(this.sheet, "lost"))
      ctx.fillText("lost", left + LABEL_INSET, y + 10);
  }
}

const hatches = new Map<string, CanvasPattern | string>();

function hatch({ ctx, ratio }: Sheet, color: string): CanvasPattern | string {
  const key = `${color}/${ratio}`;
  let pattern = hatches.get(key);
  if (!pattern) {
    const size = Math.round(HATCH_SPACING * ratio);
    const cell = new OffscreenCanvas(size, size);
    const pen = cell.getContext("2d");
    if (pen) pen.fillStyle = `${color}55`;
    for (let y = 0; y < size; y++) {
      for (const wrap of [0, size]) pen?.fillRect(size - y - wrap, y, Math.round(2 * ratio), 1);
    }
    const made = ctx.createPattern(cell, "repeat");
    made?.setTransform(new DOMMatrix().scale(1 / ratio));
    hatches.set(key, (pattern = made ?? "transparent"));
  }
  return pattern;
}
