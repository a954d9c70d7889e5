/** Draws a plot's shapes in a box, and finds the one at a point. Both place them the same way. */
import {
  type Box,
  clamp,
  type Colors,
  fillSharp,
  type Frame,
  type Point,
  type Sheet,
} from "../kit";
import type { Screen } from "./screen";
import type { Shape } from "./types";

/** How far the pointer may miss. */
const REACH = 4;
const LABEL_GAP = 4;
/** Shapes of hits further off screen than this are not drawn. */
const OFF_SCREEN = 400;
/** A canvas draws nothing for coordinates that are too far away. */
const FARTHEST = 1e6;

/** One track's part of a screen, and where it goes. */
export interface Lane {
  screen: Screen;
  track: number;
  box: Box;
}

type Place = (along: number, up: number, pixels?: number) => [x: number, y: number];

export interface Bounds {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

function eachHit(lane: Lane, frame: Frame, visit: (hit: number, place: Place) => void): void {
  const { screen, box } = lane;
  const origin = frame.xOf(screen.bins.start);
  const [first, end] = screen.rangeOn(lane.track);
  let [left, right] = [0, 0];
  const place: Place = (along, up, pixels = 0) => [
    clamp(left + along * (right - left), -FARTHEST, FARTHEST) + pixels,
    box.y + (1 - up) * box.height,
  ];
  for (let hit = first; hit < end; hit++) {
    left = origin + screen.start(hit) * frame.scale;
    right = origin + screen.end(hit) * frame.scale;
    if (right > -OFF_SCREEN && left < frame.width + OFF_SCREEN) visit(hit, place);
  }
}

function cornersOf(shape: Shape, place: Place): [x: number, y: number][] {
  if ("points" in shape) return shape.points.map((point) => place(...point));
  if (shape.kind === "box") return [place(0, shape.top), place(1, shape.bottom)];
  const [x, y] = place(shape.along, shape.up);
  const half = shape.size / 2;
  return [
    [x - half, y - half],
    [x + half, y + half],
  ];
}

function boundsOf(shapes: Shape[], place: Place): Bounds {
  const corners = shapes.flatMap((shape) => cornersOf(shape, place));
  const [xs, ys] = [corners.map(([x]) => x), corners.map(([, y]) => y)];
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  return { left, right, top: Math.min(...ys), bottom: Math.max(...ys) };
}

function drawBox(sheet: Sheet, shape: Shape & { kind: "box" }, place: Place): void {
  const [from, top] = place(0, Math.max(shape.top, shape.bottom));
  const [to, bottom] = place(1, Math.min(shape.top, shape.bottom));
  const left = Math.max(from, -OFF_SCREEN);
  const [width, height] = [Math.min(to, sheet.width + OFF_SCREEN) - left, bottom - top];
  const edge = Math.max(Math.floor(shape.size * sheet.ratio), 1) / sheet.ratio;
  if (shape.filled || width <= 2 * edge) {
    fillSharp(sheet, left, top, Math.max(width, 1), height);
    return;
  }
  for (const y of [top, bottom - edge]) fillSharp(sheet, left, y, width, edge);
  for (const x of [left, left + width - edge]) fillSharp(sheet, x, top, edge, height);
  sheet.ctx.globalAlpha = 0.14;
  fillSharp(sheet, left, top, width, height);
  sheet.ctx.globalAlpha = 1;
}

function drawPath(sheet: Sheet, shape: Shape & { kind: "line" | "polygon" }, place: Place): void {
  const { ctx } = sheet;
  const points = cornersOf(shape, place);
  const [[x, y] = [0, 0], [toX, toY] = [0, 0]] = points;
  // Most lines are upright ticks, and thousands of rectangles are far cheaper than paths.
  if (points.length === 2 && x === toX) {
    fillSharp(sheet, x - shape.size / 2, Math.min(y, toY), shape.size, Math.abs(toY - y));
    return;
  }
  ctx.beginPath();
  for (const point of points) ctx.lineTo(...point);
  if (shape.kind === "polygon") ctx.closePath();
  ctx.strokeStyle = shape.color;
  ctx.lineWidth = shape.size;
  if (shape.kind === "polygon" && shape.filled) ctx.fill();
  else ctx.stroke();
}

export function drawLane(sheet: Sheet, frame: Frame, lane: Lane, colors: Colors): void {
  const { ctx } = sheet;
  const labels: { shape: Shape & { kind: "label" }; x: number; y: number; end: number }[] = [];
  let color = "";
  eachHit(lane, frame, (hit, place) => {
    for (const shape of lane.screen.shapes(hit)) {
      if (shape.color !== color) ctx.fillStyle = color = shape.color;
      if (shape.kind === "box") drawBox(sheet, shape, place);
      else if ("points" in shape) drawPath(sheet, shape, place);
      else if (shape.kind === "mark") {
        ctx.beginPath();
        ctx.arc(...place(shape.along, shape.up), Math.abs(shape.size) / 2, 0, 2 * Math.PI);
        ctx.fill();
      } else {
        const [x, y] = place(shape.along, shape.up);
        const [end] = place(1, 0);
        // The label of an interval stays in sight for as long as the interval does.
        labels.push({ shape, x: end > 0 ? Math.max(x, 0) : x, y, end });
      }
    }
  });
  ctx.textBaseline = "middle";
  ctx.strokeStyle = colors.canvas;
  ctx.lineWidth = 3;
  ctx.lineJoin = "round";
  const freeFrom = new Map<number, number>();
  for (const { shape, x: wanted, y, end } of labels) {
    if (wanted < (freeFrom.get(y) ?? -Infinity)) continue;
    ctx.font = `${shape.size}px ${colors.font}`;
    const width = ctx.measureText(shape.text).width + LABEL_GAP;
    const x = end > wanted && end < wanted + width ? end : wanted; // beside what it cannot fit in
    ctx.fillStyle = shape.color;
    ctx.strokeText(shape.text, x + LABEL_GAP, y);
    ctx.fillText(shape.text, x + LABEL_GAP, y);
    freeFrom.set(y, x + width + LABEL_GAP);
  }
}

/** The hit nearest to a point; of those that hold it, the narrowest. */
export function hitAt(at: Point, frame: Frame, lane: Lane): { hit: number; miss: number } | null {
  let found: { hit: number; miss: number } | null = null;
  eachHit(lane, frame, (hit, place) => {
    if (place(0, 0)[0] > at.x + OFF_SCREEN || place(1, 0)[0] < at.x - OFF_SCREEN) return;
    const { left, right, top, bottom } = boundsOf(lane.screen.shapes(hit), place);
    const across = Math.max(left - at.x, at.x - right, 0);
    const miss = across + Math.max(top - at.y, at.y - bottom, 0) + (right - left) / FARTHEST / 4;
    if (across <= REACH && miss < (found?.miss ?? Infinity)) found = { hit, miss };
  });
  return found;
}
