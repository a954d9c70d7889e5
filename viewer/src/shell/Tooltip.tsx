import { formatCount, formatDuration, formatTime, formatValue, plural } from "../time/format";
import { featureAt, type Hit, hitTest, momentIn } from "../timeline/hit";
import { useViewer } from "../ui/context";
import { TipBox } from "../ui/TipBox";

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
  if (layer.kind === "spans" && layer.name !== "spans" && count > 1) {
    return [name, `one of ${formatCount(count)} here: zoom in to tell them apart`];
  }
  const noun = { spans: "span", instants: "instant", samples: "sample" }[layer.kind];
  if (count > 1) return [name, `one of ${plural(count, noun)} here: zoom in to tell them apart`];
  if (layer.kind !== "spans") return [name, noun];
  return [name, tile.unfinished(record) ? "unfinished" : formatDuration(length)];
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
  return <TipBox tip={{ title, lines: [facts, `at ${start}`] }} at={pointer} />;
}
