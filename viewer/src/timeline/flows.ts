import type { Flow, Place } from "../data/types";
import { HEADER_HEIGHT, MORE_HEIGHT, rowOf } from "../state/layout";
import type { Point, State } from "../state/state";
import { lineage } from "../state/tree";
import { clamp } from "../time/viewport";
import type { Frame } from "./frame";
import type { Sheet } from "./surface";

/** Canvases lose precision far outside the screen, so ends are drawn no further away than this. */
const FAR = 20_000;
const HEAD = 7;
const EDGE = 6;

/** The middle of a place's row, or of whatever hides it. Null if its track is filtered out. */
function anchorY(state: State, place: Place): number | null {
  const layout = state.layout.value;
  const row = rowOf(layout, place);
  if (row) return row.top + row.height / 2;
  const entry = lineage(state.tree.value.byId.get(place.track_id))
    .map(({ id }) => layout.byId.get(id))
    .findLast(Boolean);
  if (entry?.collapsed) return entry.top + HEADER_HEIGHT / 2;
  const capped = entry?.node.id === place.track_id && entry.hiddenRows;
  return capped ? entry.top + entry.height - MORE_HEIGHT / 2 : null;
}

function drawArrow({ ctx }: Sheet, start: Point, end: Point): void {
  // Arrows keep to the edges of their rows, clear of the labels.
  const down = Math.sign(end.y - start.y);
  const from = { x: start.x, y: start.y + (down || -1) * EDGE };
  const to = { x: end.x, y: end.y - (down || 1) * EDGE };
  const bend = clamp(Math.abs(to.x - from.x) / 2, 14, 90);
  const lift = down === 0 ? Math.min(bend / 3, 16) : 0;
  ctx.beginPath();
  ctx.moveTo(from.x, from.y);
  ctx.bezierCurveTo(
    from.x + bend,
    from.y - lift,
    to.x - bend - HEAD,
    to.y - lift,
    to.x - HEAD,
    to.y,
  );
  ctx.stroke();
  ctx.beginPath();
  ctx.arc(from.x, from.y, 2, 0, 2 * Math.PI);
  ctx.moveTo(to.x, to.y);
  ctx.lineTo(to.x - HEAD, to.y - HEAD / 2);
  ctx.lineTo(to.x - HEAD, to.y + HEAD / 2);
  ctx.fill();
}

export function drawFlows(sheet: Sheet, frame: Frame, state: State, flows: Flow[], color: string) {
  const endOf = (place: Place, ts: bigint): Point | null => {
    const y = anchorY(state, place);
    if (y === null) return null;
    return { x: clamp(frame.xOf(ts), -FAR, FAR), y: clamp(state.screenY(y), -FAR, FAR) };
  };
  const onScreen = ({ y }: Point) => y >= 0 && y <= frame.height;
  sheet.ctx.strokeStyle = sheet.ctx.fillStyle = color;
  for (const flow of flows) {
    const [from, to] = [endOf(flow.from, flow.from_ts), endOf(flow.to, flow.to_ts)];
    if (from && to && (onScreen(from) || onScreen(to))) drawArrow(sheet, from, to);
  }
}
