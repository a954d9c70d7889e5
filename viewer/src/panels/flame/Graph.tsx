import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import {
  Canvas,
  colorOfName,
  colorsOf,
  fillSharp,
  fitText,
  inkOn,
  type Point,
  pointIn,
  type Sheet,
  type Tip,
  TipBox,
  useViewer,
} from "../../kit";
import { type Box, neighbour, type Sized, visibleBoxes } from "./layout";

const ROW = 18;
const SHOWN_CALLERS = 3;
const MAX_LEVELS = 200;
/** Of the width: about a third of a pixel. */
const LEAST_SHARE = 1 / 6000;

interface Props<Row extends Sized> {
  label: string;
  /** The box that fills the width. */
  zoomed: Box<Row>;
  describe: (box: Box<Row>) => Tip;
  /** As six hex digits. By default, the name's own colour. */
  colorOf?: (row: Row) => string;
  /** Names without this text are dimmed. */
  search: string;
  /** Whether the box of the whole is drawn. */
  hasRoot: boolean;
  onPick: (box: Box<Row>) => void;
}

export function Graph<Row extends Sized>(props: Props<Row>) {
  const { label, zoomed, describe, colorOf, search, hasRoot, onPick } = props;
  const { state } = useViewer();
  const scroller = useRef<HTMLDivElement>(null);
  const cursor = useSignal<{ box: Box<Row>; at: Point } | null>(null);
  const boxes = visibleBoxes(zoomed, SHOWN_CALLERS, zoomed.width * LEAST_SHARE, MAX_LEVELS).filter(
    (box) => hasRoot || box.row,
  );
  const top = boxes[0]?.level ?? 0;
  const levels = (boxes.at(-1)?.level ?? 0) - top + 1;
  const placeOf = (box: Box<Row>, room: number) => {
    const scale = room / Math.max(zoomed.width, 1);
    const y = (box.level - top) * ROW;
    if (box.level <= zoomed.level) return { x: 0, y, width: room };
    return { x: (box.left - zoomed.left) * scale, y, width: box.width * scale };
  };

  const draw = (sheet: Sheet) => {
    const { ctx } = sheet;
    const colors = colorsOf(state.theme.value);
    const [wanted, highlighted] = [search.toLowerCase(), state.highlighted.value];
    for (const box of boxes) {
      const { x, y, width } = placeOf(box, sheet.width);
      const name = box.row?.name ?? "All";
      const isDim = box.level < zoomed.level || !name.toLowerCase().includes(wanted);
      ctx.globalAlpha = isDim ? 0.35 : 1;
      const fill = box.row && colorOf ? colorOf(box.row) : colorOfName(name, colors.theme);
      ctx.fillStyle = box.row ? fill : colors.border;
      fillSharp(sheet, x, y, width > 3 ? width - 1 : width, ROW - 1);
      ctx.globalAlpha = 1;
      if (width < 14) continue;
      if (box.row && name === highlighted) {
        ctx.strokeStyle = colors.text;
        ctx.strokeRect(Math.round(x) + 0.5, y + 0.5, Math.round(width) - 2, ROW - 2);
      }
      const isPlain = isDim || !box.row;
      ctx.fillStyle = isPlain ? colors.text : inkOn(parseInt(fill.slice(1), 16));
      ctx.fillText(fitText(ctx, name, width - 8).text, x + 4, y + 12.5);
    }
  };

  const point = (box: Box<Row> | undefined, { x, y }: Point) => {
    cursor.value = box ? { box, at: { x, y: y - (scroller.current?.scrollTop ?? 0) } } : null;
  };
  const hover = (event: MouseEvent) => {
    const canvas = event.currentTarget as Element;
    const at = pointIn(canvas, event);
    const under = boxes.find((box) => {
      const { x, y, width } = placeOf(box, canvas.clientWidth);
      return at.y >= y && at.y < y + ROW && at.x >= x && at.x < x + width;
    });
    point(under, at);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const current = cursor.value && boxes.includes(cursor.value.box) ? cursor.value.box : zoomed;
    const next = event.key === "Enter" ? current : neighbour(current, event.key);
    if (!next || !scroller.current) return;
    event.preventDefault();
    if (event.key === "Enter") onPick(next);
    if (!boxes.includes(next)) return;
    const { x, y, width } = placeOf(next, scroller.current.clientWidth);
    scroller.current.scrollTop = y - scroller.current.clientHeight / 2;
    point(next, { x: x + width / 2, y: y + ROW / 2 });
  };

  // Apart from the graph, so that hovering does not draw it again.
  const Hover = () => {
    if (!cursor.value || !boxes.includes(cursor.value.box)) return null;
    return <TipBox tip={describe(cursor.value.box)} at={cursor.value.at} />;
  };
  return (
    <div class="flame">
      <div class="flame-scroller" ref={scroller}>
        <div class="flame-sheet" style={{ height: `${levels * ROW}px` }}>
          <Canvas
            role="img"
            aria-label={label}
            tabIndex={0}
            draw={draw}
            onPointerMove={hover}
            onPointerLeave={() => (cursor.value = null)}
            onBlur={() => (cursor.value = null)}
            onClick={(event) => {
              hover(event);
              if (cursor.value) onPick(cursor.value.box);
            }}
            onKeyDown={onKeyDown}
          />
        </div>
      </div>
      <Hover />
    </div>
  );
}
