import { frameParameters } from "../analysis/choices";
import type { TrackTotal } from "../data/types";
import type { Tip } from "../state/feature";
import type { Point } from "../state/state";
import { formatCount, formatDuration, formatTime, formatValue, plural } from "../time/format";
import { featureAt, type Hit, hitTest, idOf, momentIn } from "../timeline/hit";
import { useLoaded, useRoute, useViewer } from "../ui/context";
import { TipBox, useRested } from "../ui/TipBox";

interface OfName {
  figures: { count: number; mean: number; median: number } | null;
}

function percent(share: number): string {
  return share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}

function describe({ lane, tile, record }: Hit): [title: string, facts: string] {
  const count = tile.count(record);
  const length = tile.end(record) - tile.start(record);
  const { track, layer } = lane;
  if (layer.kind === "values") {
    const value = (number: number) => formatValue(number, track.unit);
    const range = `${value(tile.min(record))} to ${value(tile.max(record))}`;
    const merged = count > 1 ? `, the last of ${formatCount(count)} from ${range}` : "";
    return [track.name ?? layer.name, value(tile.last(record)) + merged];
  }
  const { name, isLeftOut } = tile.label(record);
  if (isLeftOut) return [name, `${formatCount(count)} short ones start here`];
  if (layer.kind === "losses") {
    const extent = isFinite(length) && length > 0 ? formatDuration(length) : "";
    return ["Data lost", count > 1 ? `${formatCount(count)} times` : extent];
  }
  if (layer.kind === "spans" && layer.name !== "spans" && count > 1) {
    return [name, `one of ${formatCount(count)} here: zoom in to tell them apart`];
  }
  const noun = { spans: "span", instants: "instant", samples: "sample" }[layer.kind];
  if (count > 1) return [name, `one of ${plural(count, noun)} here: zoom in to tell them apart`];
  if (layer.kind !== "spans") return [name, noun];
  return [name, tile.unfinished(record) ? "unfinished" : formatDuration(length)];
}

/** Adds what no tile holds, once the pointer has rested on the span. */
function SpanTip({ id, tip, at }: { id: number; tip: Tip; at: Point }) {
  const { state } = useViewer();
  const { source } = state;
  const rested = useRested();
  const asks = (route: string) => rested && source.capabilities.has(route);
  const item = useLoaded(asks("item") ? (signal) => source.item(id, signal) : null, [rested]).value;
  const named = item && asks("name") ? { name: item.name, slices: 1 } : null;
  const figures = useRoute<OfName>("name", named).value?.figures;
  const onTrack = item?.dur && asks("track-totals") ? { tracks: [item.track_id] } : null;
  const busy = useRoute<{ tracks: TrackTotal[] }>("track-totals", onTrack).value?.tracks[0]
    ?.busy_ns;
  const placed =
    item?.dur && asks("frame_around")
      ? { ...frameParameters(state), id, ts: item.ts, dur: item.dur }
      : null;
  const frame = useRoute<{ number: number; share: number } | null>("frame_around", placed).value;
  const lines = [...tip.lines];
  if (item?.dur && item.self_dur !== null) {
    const { dur, self_dur: self, parent, track_id: track } = item;
    lines.push(`self time ${formatDuration(self)}`);
    if (parent?.dur && parent.track_id === track) {
      lines.push(`${percent(Number(dur) / Number(parent.dur))} of its parent`);
    }
    if (frame) lines.push(`${percent(frame.share)} of frame ${formatCount(frame.number)}`);
    if (busy) lines.push(`${percent(Number(dur) / Number(busy))} of its track’s time in spans`);
  }
  if (figures && figures.count > 1) {
    const [mean, median] = [formatDuration(figures.mean), formatDuration(figures.median)];
    lines.push(`${plural(figures.count, "call")} in all: mean ${mean}, median ${median}`);
  }
  return <TipBox tip={{ ...tip, lines }} at={at} />;
}

export function Tooltip() {
  const { state } = useViewer();
  const pointer = state.pointer.value;
  if (!pointer) return null;
  const tip = featureAt(state, pointer);
  if (tip) return <TipBox tip={tip} at={pointer} />;
  const hit = hitTest(state, pointer);
  if (!hit) return null;
  const [title, facts] = describe(hit);
  const { ts, fraction } = momentIn(hit.tile, hit.tile.start(hit.record));
  const start = formatTime(ts - state.trace.value.start, fraction);
  const shown = { tip: { title, lines: [facts, `at ${start}`] }, at: pointer };
  const isOneSpan = hit.lane.layer.name === "spans" && hit.tile.count(hit.record) === 1;
  const id = isOneSpan ? idOf(hit) : null;
  return id === null ? <TipBox {...shown} /> : <SpanTip key={id} id={id} {...shown} />;
}
