/** Puts plots on the timeline: in lanes under their tracks, over them, or on tracks of their own. */
import { batch } from "@preact/signals";
import {
  type Box,
  clamp,
  colorsOf,
  drawTag,
  type ExtraTrack,
  type Feature,
  fitText,
  formatCount,
  formatDuration,
  formatScale,
  formatTime,
  formatValue,
  type Frame,
  openPanel,
  type Point,
  setFont,
  setMarker,
  type Sheet,
  type State,
  type Tip,
} from "../kit";
import { drawLane, hitAt, type Lane } from "./shapes";
import { laneKey, type Picked, type Plots } from "./store";
import { OWN_TRACK, type Plot } from "./types";

const NOTICE_HEIGHT = 18;
const PADDING = 3;
/** A lane needs this height to have room for its scale. */
const SCALED_HEIGHT = 30;

export const firstLine = (text: string) => text.split("\n", 1)[0] ?? "";

export function measure(state: State, { ts, end, ids }: Picked): void {
  const [a, b] = ids.length === 2 ? ids : [];
  batch(() => {
    setMarker(state, "a", { ts, id: a });
    setMarker(state, "b", { ts: end, id: b });
  });
}

export function valueOf({ plot, value }: Picked): string {
  if (plot.kind !== "field") return formatDuration(value);
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded ? `about ${value.toPrecision(15)}` : formatValue(value, null);
}

export function onTimeline(state: State, plots: Plots): Feature {
  const laneOf = (plot: Plot, track: number, box: Box): Lane | null => {
    const screen = plots.screens.value.get(plot.key);
    return screen ? { screen, track, box } : null;
  };

  function tipFor(picked: Picked): Tip {
    const { plot, ts, end, count } = picked;
    const hasLength = plot.kind === "interval" || end > ts;
    const lines = [
      hasLength || plot.kind === "field" ? valueOf(picked) : "",
      count > 1 ? `one of ${formatCount(count)} here: zoom in to tell them apart` : "",
      `at ${formatTime(ts - state.trace.value.start)}`,
      hasLength ? "Double-click to measure" : "",
    ];
    return {
      title: plot.name,
      lines: lines.filter(Boolean),
      click: () => void plots.pick(picked),
      doubleClick: hasLength ? () => measure(state, picked) : undefined,
    };
  }

  function tipAt(at: Point, frame: Frame, lanes: [Plot, Lane | null][]): Tip | null {
    let best: { miss: number; picked: Picked } | null = null;
    for (const [plot, lane] of lanes) {
      const found = lane && hitAt(at, frame, lane);
      if (!found || found.miss >= (best?.miss ?? Infinity)) continue;
      best = {
        miss: found.miss,
        picked: { ...lane.screen.hit(found.hit), plot, track: lane.track },
      };
    }
    return best && tipFor(best.picked);
  }

  function drawScale(sheet: Sheet, { kind, range: [low, high] }: Plot, box: Box): void {
    if (kind === "event" || box.height < SCALED_HEIGHT) return;
    const colors = colorsOf(state.theme.value);
    const text =
      kind === "field"
        ? `${formatScale(low, null)} to ${formatScale(high, null)}`
        : `up to ${formatDuration(high)}`;
    setFont(sheet, colors);
    sheet.ctx.textBaseline = "alphabetic";
    drawTag(
      sheet,
      text,
      { x: 0, y: box.y },
      { ink: colors.muted, plate: colors.canvas, opacity: 0.8 },
    );
  }

  const remover = (plot: Plot) => (plot.origin === "chosen" ? () => plots.remove(plot) : undefined);

  const laneTrack = (plot: Plot, track: number): ExtraTrack => ({
    key: laneKey(plot, track),
    name: plot.name,
    under: track === OWN_TRACK ? undefined : track,
    height: plot.height || NOTICE_HEIGHT,
    remove: remover(plot),
    draw(sheet, frame, box) {
      const lane = laneOf(plot, track, box);
      if (lane) drawLane(sheet, frame, lane, colorsOf(state.theme.value));
      drawScale(sheet, plot, box);
    },
    hit: (at, frame, box) => tipAt(at, frame, [[plot, laneOf(plot, track, box)]]),
  });

  function noticeTrack(plot: Plot): ExtraTrack {
    const text = plot.error ?? (plot.ready ? "No event matches." : "Working it out…");
    return {
      key: `plot notice ${plot.key}`,
      name: plot.name,
      description: firstLine(text),
      height: NOTICE_HEIGHT,
      remove: remover(plot),
      draw(sheet, _, box) {
        const colors = colorsOf(state.theme.value);
        sheet.ctx.fillStyle = plot.error ? colors.danger : colors.muted;
        sheet.ctx.fillText(
          fitText(sheet.ctx, firstLine(text), sheet.width - 16).text,
          8,
          box.y + 13,
        );
      },
      hit: () => ({
        title: plot.name,
        lines: [firstLine(text), "Click for more"],
        click: () => openPanel(state, "plots"),
      }),
    };
  }

  function tracksOf(plot: Plot): ExtraTrack[] {
    if (plot.error !== null || plot.tracks.length === 0) return [noticeTrack(plot)];
    const withLanes = plot.tracks.filter((track) => plot.height > 0 || track === OWN_TRACK);
    return withLanes.map((track) => laneTrack(plot, track));
  }

  const boxOf = ({ top, height }: { top: number; height: number }, frame: Frame): Box => ({
    y: frame.screenY(top) + PADDING,
    height: height - 2 * PADDING,
  });

  /** The plots that are drawn over the tracks in sight. */
  function overlaid(frame: Frame): [Plot, Lane][] {
    const flat = plots.shown.value.filter((plot) => plot.ready && plot.height === 0);
    return flat.flatMap((plot) =>
      frame.entries.flatMap((entry): [Plot, Lane][] => {
        const { track } = entry.node;
        const isOn = track && plots.isOnIn(plot.key, track.source_id);
        const lane = isOn && laneOf(plot, track.id, boxOf(entry, frame));
        return lane ? [[plot, lane]] : [];
      }),
    );
  }

  const isPicked = () => plots.picked.value?.ids.includes(state.selectedId.value ?? NaN);

  return {
    tracks: () => plots.shown.value.flatMap(tracksOf),
    outlined: () => (isPicked() ? plots.pickedPlaces.value : []),
    busy: () => plots.behind.value.length > 0 && state.problem.value === null,
    paint(sheet, frame) {
      for (const [, lane] of overlaid(frame)) {
        drawLane(sheet, frame, lane, colorsOf(state.theme.value));
      }
    },
    hit(at, frame) {
      const isHere = ({ box }: Lane) => at.y >= box.y && at.y <= box.y + box.height;
      return tipAt(
        at,
        frame,
        overlaid(frame).filter(([, lane]) => isHere(lane)),
      );
    },
    overlay({ ctx, width }, frame) {
      const picked = plots.picked.value;
      if (!picked || !isPicked()) return;
      const { plot, track } = picked;
      const entry = frame.entries.find(
        ({ node }) =>
          node.extras[0]?.key === laneKey(plot, track) ||
          (!plot.height && node.track?.id === track),
      );
      if (!entry) return;
      const { y, height } = boxOf(entry, frame);
      const edge = (ts: bigint) => Math.round(clamp(frame.xOf(ts), -20, width + 20));
      const [left, right] = [edge(picked.ts), edge(picked.end)];
      ctx.strokeStyle = colorsOf(state.theme.value).text;
      ctx.strokeRect(left - 3.5, y - 1.5, right - left + 7, height + 3);
    },
  };
}
