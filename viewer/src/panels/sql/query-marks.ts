/** Draws a query's rows: as spans or instants, or as a line if they have a `value`. */
import {
  type Box,
  colorOfName,
  colorsOf,
  drawTag,
  fillSharp,
  firstWhere,
  fitText,
  formatDuration,
  formatScale,
  type Frame,
  inkOn,
  type Point,
  type QueryResult,
  rgbOfName,
  seriesColor,
  type Sheet,
  type State,
  type Tip,
} from "../../kit";
import { type Fields, fieldsOf, goToRow, type Row, wholeNumber } from "./result";

const ROW = 18;
const MOST_ROWS = 8;
const REACH = 3;

interface Mark {
  /** From `origin`. */
  start: number;
  end: number;
  /** The furthest end so far on its row, which lets a search skip what has ended. */
  reach: number;
  value: number;
  row: Row;
}

export class QueryMarks {
  readonly truncated: boolean;
  readonly height: number;
  private readonly fields: Fields;
  private readonly origin: bigint;
  private readonly lines: Mark[][] = [];
  private readonly range = { low: 0, high: 0 };

  constructor(
    private readonly state: State,
    private readonly result: QueryResult,
  ) {
    const fields = (this.fields = fieldsOf(result));
    this.truncated = result.truncated;
    this.origin = state.trace.peek().start;
    const marks = result.rows.flatMap((row) => {
      const ts = wholeNumber(row[fields.ts]);
      if (ts === null) return [];
      const start = Number(ts - this.origin);
      const end = start + Math.max(0, Number(row[fields.dur]) || 0);
      return { start, end, reach: end, value: Number(row[fields.value] ?? NaN), row };
    });
    marks.sort((a, b) => a.start - b.start || b.end - a.end);
    for (const mark of marks) this.place(mark);
    this.height = this.isLine ? 40 : ROW * Math.max(this.lines.length, 1);
  }

  private get isLine(): boolean {
    return this.fields.value >= 0;
  }

  private place(mark: Mark): void {
    const free = this.lines.find((line) => this.isLine || (line.at(-1)?.reach ?? 0) <= mark.start);
    if (!free && this.lines.length < MOST_ROWS) this.lines.push([]);
    const line = free ?? this.lines.at(-1) ?? [];
    mark.reach = Math.max(mark.end, line.at(-1)?.reach ?? -Infinity);
    line.push(mark);
    if (!isFinite(mark.value)) return;
    this.range.low = Math.min(this.range.low, mark.value);
    this.range.high = Math.max(this.range.high, mark.value);
  }

  private nameOf({ row }: Mark): string {
    return row[this.fields.name] ?? "";
  }

  draw(sheet: Sheet, frame: Frame, box: Box): void {
    const zero = frame.xOf(this.origin);
    const xOf = (time: number) => zero + time * frame.scale;
    if (this.isLine) return this.drawLine(sheet, xOf, box);
    const theme = this.state.theme.value;
    const height = box.height / this.lines.length;
    this.lines.forEach((line, index) => {
      const y = box.y + index * height;
      // Each step skips all that ends within the pixels drawn, so the cost follows the screen.
      let [drawnTo, next] = [0, 0];
      while (drawnTo < sheet.width) {
        next = Math.max(
          next,
          firstWhere(line, ({ reach }) => xOf(reach) >= drawnTo),
        );
        const mark = line[next++];
        if (!mark) break;
        const left = Math.max(xOf(mark.start), -1);
        const width = Math.max(Math.min(xOf(mark.end), sheet.width + 1) - left, 2);
        const name = this.nameOf(mark);
        sheet.ctx.fillStyle = colorOfName(name, theme);
        fillSharp(sheet, left, y, width > 4 ? width - 1 : width, height - 1);
        sheet.ctx.fillStyle = inkOn(rgbOfName(name, theme));
        if (width > 24)
          sheet.ctx.fillText(
            fitText(sheet.ctx, name, width - 6).text,
            left + 4,
            y + height / 2 + 4,
          );
        drawnTo = Math.max(drawnTo, left + width - 1);
      }
    });
  }

  private drawLine(sheet: Sheet, xOf: (time: number) => number, box: Box): void {
    const line = this.lines[0] ?? [];
    const colors = colorsOf(this.state.theme.value);
    const { low, high } = this.range;
    const yOf = (value: number) =>
      box.y + (box.height - 1) * (1 - (value - low) / (high - low || 1));
    const end = xOf(Number(this.state.trace.value.end - this.origin));
    sheet.ctx.fillStyle = seriesColor(0, colors.theme);
    sheet.ctx.globalAlpha = 0.6;
    let index = Math.max(0, firstWhere(line, ({ start }) => xOf(start) > 0) - 1);
    for (let mark = line[index]; mark && xOf(mark.start) < sheet.width; mark = line[index]) {
      const left = Math.floor(Math.max(xOf(mark.start), 0));
      let [top, bottom] = [0, 0];
      for (let each = line[index]; each && xOf(each.start) < left + 1; each = line[++index]) {
        [top, bottom] = [Math.max(top, each.value || 0), Math.min(bottom, each.value || 0)];
      }
      const last = line[index - 1] ?? mark;
      const next = line[index];
      const until = this.fields.dur >= 0 ? xOf(last.end) : next ? xOf(next.start) : end;
      const width = Math.floor(Math.min(until, sheet.width)) - left - 1;
      const level = yOf(last.value || 0);
      fillSharp(sheet, left, yOf(top), 1, yOf(bottom) - yOf(top));
      if (width > 0)
        fillSharp(sheet, left + 1, Math.min(level, yOf(0)), width, Math.abs(level - yOf(0)));
    }
    const style = { ink: colors.muted, plate: colors.canvas, opacity: 0.7 };
    drawTag(sheet, `max ${formatScale(high, null)}`, { x: 0, y: box.y }, style);
  }

  hit({ x, y }: Point, frame: Frame, box: Box): Tip | null {
    const line = this.lines[Math.floor(((y - box.y) / box.height) * this.lines.length)] ?? [];
    const time = (x - frame.xOf(this.origin)) / frame.scale;
    const slack = REACH / frame.scale;
    const mark = line[firstWhere(line, ({ start }) => start > time + slack) - 1];
    if (!mark || (!this.isLine && mark.end < time - slack)) return null;
    const { ts, dur, name, id } = this.fields;
    const others = this.result.columns.flatMap((column, index) =>
      [ts, dur, name, id].includes(index) ? [] : `${column.name}: ${mark.row[index] ?? "NULL"}`,
    );
    return {
      title: this.nameOf(mark) || "Row",
      lines: [dur < 0 ? "" : formatDuration(mark.end - mark.start), ...others.slice(0, 8)],
      click: () => goToRow(this.state, this.fields, mark.row),
    };
  }
}
