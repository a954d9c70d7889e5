/** The kernel recording that the server runs for the page, if `view --allow-record` lets it. */
import { signal } from "@preact/signals";
import { addressOf, ask, goTo, pause } from "../../files/desk";
import { messageOf } from "../../kit";
import type { Recording } from "./record-command";

const POLL_MS = 200;

export interface Run {
  phase: "recording" | "stopping" | "opening" | "over";
  /** The end of what the command has printed. */
  said: string;
  error: string | null;
  opened: number | null;
}

export interface Offers {
  events: string[];
  tracers: string[];
}

export const run = signal<Run | null>(null);
/** Null where the page may not record, and undefined until that is known. */
export const offers = signal<Offers | null | undefined>(undefined);
export const isRunning = () => run.value !== null && run.value.phase !== "over";

function fail(error: unknown): void {
  run.value = { phase: "over", said: "", error: messageOf(error), opened: null };
}

async function follow(first: Run): Promise<void> {
  for (run.value = first; run.value.phase !== "over"; run.value = await ask<Run>("recording")) {
    await pause(POLL_MS);
  }
  if (run.value.opened !== null) goTo(addressOf(run.value.opened), "This is the new recording");
}

/** Also takes up a recording that began before this page was loaded. */
export function prepare(): void {
  if (offers.value !== undefined) return;
  Promise.all([ask<Offers | null>("recording/offers"), ask<Run | null>("recording")])
    .then(([offered, latest]) => {
      offers.value = offered;
      return latest && latest.phase !== "over" && !isRunning() ? follow(latest) : undefined;
    })
    .catch((error: unknown) => {
      offers.value ??= null;
      fail(error);
    });
}

export function start(recording: Recording): void {
  run.value = { phase: "recording", said: "", error: null, opened: null };
  ask<Run>("recording/start", { ...recording })
    .then(follow)
    .catch(fail);
}

export const stop = () => void ask("recording/stop").catch(fail);
