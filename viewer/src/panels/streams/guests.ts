/** A guest's CPU, pinned right above the host thread that runs it. */
import { batch } from "@preact/signals";
import { clamp, colorsOf, type Description, type Frame, type Sheet, type State } from "../../kit";
import { plotsOf } from "../../plots/store";

const OUTSIDE = "built in/Outside the guest";
const INSIDE = "built in/In the guest";

/** The track of a guest's CPU, and those of the threads that may run it. */
export interface Candidates {
  cpu: number;
  threads: number[];
}

export type Pair = [cpu: number, thread: number];

export const mayHaveGuests = ({ tracks }: Description) =>
  new Set(tracks.filter(({ kind }) => kind === "cpu").map(({ source_id }) => source_id)).size > 1;

/** Null if the user has to say which goes with which. */
export function certainPairs(all: Candidates[]): Pair[] | null {
  const pairs = all.flatMap(({ cpu, threads }) => threads.map((thread): Pair => [cpu, thread]));
  const isCertain = new Set(pairs.flat()).size === 2 * pairs.length;
  return isCertain ? pairs : null;
}

export function stack(state: State, pairs: Pair[]): void {
  const stacked = [...new Set(pairs.flat())];
  batch(() => {
    state.pinned.value = [...stacked, ...state.pinned.value.filter((id) => !stacked.includes(id))];
    state.scroll.value = 0;
    for (const key of [INSIDE, OUTSIDE]) plotsOf(state).show(key, true);
  });
}

/** Carries each stretch that a host thread spent outside the guest up through the guest's CPU. */
export function paintBridges(state: State, { ctx, width }: Sheet, frame: Frame): void {
  const [plots, pinned] = [plotsOf(state), state.pinned.value];
  const screen = plots.screens.value.get(OUTSIDE);
  if (!screen || !plots.shown.value.some(({ key }) => key === OUTSIDE)) return;
  const origin = frame.xOf(screen.bins.start);
  const xOf = (ns: number) => Math.round(clamp(origin + ns * frame.scale, -2, width + 2));
  ctx.save();
  ctx.fillStyle = colorsOf(state.theme.value).flow;
  for (const host of frame.entries) {
    const guest = state.layout.value.byId.get(pinned[pinned.indexOf(host.node.id) - 1] ?? NaN);
    const [cpu, thread] = [guest?.node.track, host.node.track];
    if (!guest || !thread || cpu?.kind !== "cpu" || cpu.source_id === thread.source_id) continue;
    if (!plots.isOnIn(OUTSIDE, thread.source_id)) continue;
    const [y, height] = [frame.screenY(guest.top) + 1, host.top - guest.top + 2];
    const [first, end] = screen.rangeOn(thread.id);
    for (let hit = first; hit < end; hit++) {
      const [left, right] = [xOf(screen.start(hit)), xOf(screen.end(hit))];
      ctx.globalAlpha = 0.22;
      ctx.fillRect(left, y, right - left, height);
      ctx.globalAlpha = 0.8;
      for (const x of [left, right - 1]) ctx.fillRect(x, y, 1, height);
    }
  }
  ctx.restore();
}
