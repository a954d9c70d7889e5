import { useLayoutEffect, useRef } from "preact/hooks";
import { formatCount, formatDuration, formatTime, formatValue, plural } from "../time/format";
import { type Hit, hitTest, timeIn } from "../timeline/hit";
import { useViewer } from "./context";

const POINTER_GAP = 14;
const LONGEST_NAME = 400;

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
  const { name } = tile.label(record);
  if (layer.kind === "losses") {
    const extent = isFinite(length) && length > 0 ? formatDuration(length) : "";
    return ["Data lost", count > 1 ? `${formatCount(count)} times` : extent];
  }
  const noun = { spans: "span", instants: "instant", samples: "sample" }[layer.kind];
  if (count > 1) return [name, `one of ${plural(count, noun)} here: zoom in to tell them apart`];
  if (layer.kind !== "spans") return [name, noun];
  return [name, tile.unfinished(record) ? "unfinished" : formatDuration(length)];
}

export function Tooltip() {
  const { state } = useViewer();
  const element = useRef<HTMLDivElement>(null);
  const pointer = state.pointer.value;
  const hit = hitTest(state, pointer);

  useLayoutEffect(() => {
    const tip = element.current;
    if (!tip || !pointer) return;
    const place = (at: number, size: number, room: number) =>
      Math.max(0, at + POINTER_GAP + size > room ? at - POINTER_GAP - size : at + POINTER_GAP);
    const x = place(pointer.x, tip.offsetWidth, state.width.value);
    const y = place(pointer.y, tip.offsetHeight, state.height.value);
    tip.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
  });

  if (!hit) return null;
  const [title, facts] = describe(hit);
  const start = timeIn(hit.tile, hit.tile.start(hit.record)) - state.trace.value.start;
  return (
    <div class="tooltip" role="tooltip" ref={element}>
      <strong>{title.length > LONGEST_NAME ? `${title.slice(0, LONGEST_NAME)}…` : title}</strong>
      <div>{facts}</div>
      <div class="muted">at {formatTime(start)}</div>
    </div>
  );
}
