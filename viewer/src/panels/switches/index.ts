/** The stretches that a thread spent off the CPU, as a thin row along the top of its track. */
import { computed, signal } from "@preact/signals";
import {
  colorsOf,
  type ExtraTrack,
  type Feature,
  fillSharp,
  formatDuration,
  type Frame,
  keepLoaded,
  plural,
  rangeOf,
  type State,
} from "../../kit";
import { toJson } from "../../data/http";

const HEIGHT = 8;
const SETTLE_MS = 100;

/** One switch, or all that start within one pixel. Times count from the reply's `start`. */
type Stretch = [
  from: number,
  to: number,
  off: number,
  count: number,
  target: string | null,
  reason: string | null,
];

interface Reply {
  start: bigint;
  tracks: Partial<Record<number, Stretch[]>>;
}

export default function (state: State): Feature {
  const threads = signal<number[]>([]);
  const loaded = signal<(Reply & { key: string }) | null>(null);
  const applies: NonNullable<Feature["applies"]> = ({ sources }) =>
    sources.some(({ tables }) => tables.context_switches);

  keepLoaded(state, "switch-tracks", () =>
    applies(state.trace.value)
      ? async (abort) => (threads.value = await state.source.call("switch-tracks", {}, abort))
      : null,
  );
  const wanted = computed(() => {
    if (threads.value.length === 0) return null;
    const tracks = state.visibleEntries.value
      .filter(({ extras }) => extras.some(({ extra }) => extra.key.startsWith("switches ")))
      .map(({ node }) => node.id);
    const given = { ...rangeOf(state.view.value), tracks, bins: Math.ceil(state.width.value) };
    return tracks.length > 0 ? { given, key: toJson([given, state.trace.value.generation]) } : null;
  });
  keepLoaded(
    state,
    "switches",
    () => {
      if (!wanted.value) return null;
      const { given, key } = wanted.value;
      return async (abort) => {
        loaded.value = { ...(await state.source.call<Reply>("switches", given, abort)), key };
      };
    },
    SETTLE_MS,
  );

  function onScreen(track: number, frame: Frame) {
    const zero = loaded.value ? frame.xOf(loaded.value.start) : 0;
    return (loaded.value?.tracks[track] ?? []).map((stretch) => {
      const left = Math.max(zero + stretch[0] * frame.scale, -2);
      const right = Math.min(zero + stretch[1] * frame.scale, frame.width + 2);
      return { stretch, left, right: Math.max(right, left + 1) };
    });
  }

  const laneOf = (track: number): ExtraTrack => ({
    key: `switches ${track}`,
    name: "Off the CPU",
    under: track,
    inline: true,
    height: HEIGHT,
    draw(sheet, frame, box) {
      const colors = colorsOf(state.theme.value);
      for (const { stretch, left, right } of onScreen(track, frame)) {
        const [, , off, , , reason] = stretch;
        sheet.ctx.fillStyle = reason === "preempted" ? colors.flow : colors.muted;
        sheet.ctx.globalAlpha = 0.3 + 0.45 * Math.min((off * frame.scale) / (right - left), 1);
        if (right > 0) fillSharp(sheet, left, box.y + 1, right - left, HEIGHT - 3);
      }
    },
    hit({ x }, frame) {
      const found = onScreen(track, frame).findLast(
        ({ left, right }) => x >= left - 2 && x <= right + 2,
      );
      if (!found) return null;
      const [, , off, count, target, reason] = found.stretch;
      const length =
        formatDuration(off) + (count > 1 ? ` in ${plural(count, "switch", "switches")}` : "");
      return {
        title: "Off the CPU",
        lines: [length, reason ?? "", target ? `${target} took the CPU` : ""],
      };
    },
  });

  return {
    applies,
    needs: ["switches"],
    tracks: () => (state.showSwitches.value ? threads.value.map(laneOf) : []),
    busy: () => wanted.value !== null && wanted.value.key !== loaded.value?.key,
  };
}
