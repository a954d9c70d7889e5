/** Appends, removes and moves the files of the timeline, and takes the view along. */
import { batch } from "@preact/signals";
import { refreshTrace, type State, type TimeRange, wholeTrace } from "../kit";
import { adopt, encode } from "../state/address";
import type { Snapshot } from "../state/kept";
import { showsAll } from "../time/viewport";
import { addressOf, ask, goTo } from "./desk";
import { rebased } from "./rebasing";

export interface OpenFile {
  name: string;
  /** Follows from what it holds. */
  mark: string;
  /** On the server's machine. A file that was dropped has none. */
  path: string | null;
  reading: object;
  /** What the user has set. */
  offset_ns: bigint;
  /** That, and what lined the file up with the others. */
  moved_ns: bigint;
  range: TimeRange | null;
}

export interface Wanted {
  name: string;
  mark: string;
  /** With its unit. */
  offset: string;
}

/** Without `opened`, the timeline is still at this address. */
export type Arranged = { files: OpenFile[]; opened?: number } | { missing: string[] };

const UNITS = [
  ["s", 9],
  ["ms", 6],
  ["us", 3],
] as const;

/** Exact, and as the command line takes it. */
export function formatOffset(ns: bigint): string {
  const digits = String(ns < 0n ? -ns : ns);
  const [unit, places] = UNITS.find(([, each]) => digits.length > each) ?? ["ns", 0];
  const point = digits.length - places;
  const number = `${digits.slice(0, point)}.${digits.slice(point)}`.replace(/\.?0*$/, "");
  return ns === 0n ? "0" : `${ns < 0n ? "-" : ""}${number}${unit}`;
}

export const asWanted = ({ name, mark, offset_ns }: OpenFile): Wanted => ({
  name,
  mark,
  offset: formatOffset(offset_ns),
});

export const openFiles = () => ask<OpenFile[]>("files");

/** Shows a view on the timeline that has just been arranged. */
export async function arrive(
  state: State | null,
  opened: number | undefined,
  view: Snapshot,
  news: string,
): Promise<void> {
  if (opened !== undefined) {
    goTo(`${addressOf(opened)}#${encode(view)}`, news);
    return;
  }
  if (!state) return;
  await refreshTrace(state);
  batch(() => {
    state.moves.value++;
    adopt(state, view);
    const { window, ...trace } = state.trace.value;
    if (view.view === undefined && !window) state.view.value = wholeTrace(trace);
  });
  state.announce(news);
}

interface Change {
  removed?: number;
  moved?: { source: number; offset: string };
  appended?: number;
}

async function change(state: State, { removed, moved, appended }: Change): Promise<void> {
  const before = await openFiles();
  const files = before
    .map(asWanted)
    .map((file, source) => (source === moved?.source ? { ...file, offset: moved.offset } : file))
    .filter((_, source) => source !== removed);
  const opened = appended === undefined ? [] : [appended];
  const reply = await ask<Arranged>("files/arrange", { files, opened, removed, append: true });
  if ("missing" in reply) throw new Error(`${reply.missing.join(", ")} is no longer open.`);

  const trace = state.trace.value;
  const view = rebased(state.kept.snapshot(), before, reply.files, removed);
  if (showsAll(state.view.value, trace) || (trace.live && state.following.value)) delete view.view;
  if (appended !== undefined) view.panel = JSON.stringify("files");
  const added = reply.files.slice(files.length).map(({ name }) => name);
  const news = moved
    ? `Moved ${before[moved.source]?.name}`
    : removed === undefined
      ? `Appended ${added.join(", ")}`
      : `Removed ${before[removed]?.name}. Back returns to it`;
  await arrive(state, reply.opened, view, news);
}

/** `opened` is the number of the files that the page has just sent. */
export const append = (state: State, opened: number) => change(state, { appended: opened });

export const remove = (state: State, source: number) => change(state, { removed: source });

export const move = (state: State, source: number, offset: string) =>
  change(state, { moved: { source, offset } });
