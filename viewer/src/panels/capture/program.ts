/** The program that the server is connected to, kept up to date for as long as there is one. */
import { signal } from "@preact/signals";
import { messageOf, type Parameters } from "../../kit";
import { addressOf, ask, type Opening, pause } from "../../files/desk";

const POLL_MS = 500;

/** In nanoseconds. `rate` is known where frames have gaps between them. */
export interface FrameTimes {
  mean: number;
  max: number;
  rate?: number;
}

export interface Program {
  name: string;
  /** Whether records arrive during a capture, and not all at its end. */
  streams: boolean;
  phase: "idle" | "capturing" | "stopping" | "gone";
  /** Whether it is known to be filling its own memory with records, which a capture takes. */
  records: boolean;
  bytes: number;
  notice: string | null;
  opening: Opening | null;
  saved: boolean;
  frames: FrameTimes[];
}

export interface Site {
  id: number;
  name: string;
  status: string;
  category: string;
  file: string;
  line: number;
}

export const program = signal<Program | null>(null);
export const sites = signal<Site[] | null>(null);
export const failure = signal<string | null>(null);
export const isBusy = signal(false);

/** The frames of the trace on the page, while it grows. */
export const traceFrames = signal<FrameTimes[]>([]);
export const whyNoFrames = signal<string | null>(null);

let isWatching = false;
/** Only the tab that started or stopped a capture goes to its trace. */
let awaitsTrace = false;
let latestRequest = 0;

export function isOnPage(opening?: Opening | null): boolean {
  return !!opening?.opened && addressOf(opening.opened) === location.pathname;
}

async function update(): Promise<void> {
  const request = ++latestRequest;
  const now = await ask<Program | null>("program");
  if (request !== latestRequest) return;
  program.value = now;
  if (awaitsTrace && now?.opening?.opened) {
    awaitsTrace = false;
    if (!isOnPage(now.opening)) location.assign(addressOf(now.opening.opened));
  }
}

export async function watchProgram(): Promise<void> {
  if (isWatching) return;
  isWatching = true;
  try {
    await update();
    while (program.value && program.value.phase !== "gone") {
      await pause(POLL_MS);
      await update();
    }
  } catch (error) {
    if (program.value) failure.value = messageOf(error);
  }
  isWatching = false;
}

async function attempt(action: () => Promise<unknown>): Promise<void> {
  isBusy.value = true;
  failure.value = null;
  try {
    await action();
  } catch (error) {
    failure.value = messageOf(error);
  }
  isBusy.value = false;
}

async function command(name: string, given?: Parameters): Promise<void> {
  await ask(`program/${name}`, given);
  await update();
  void watchProgram();
}

const loadSites = async () => (sites.value = await ask<Site[]>("program/sites"));

export const listSites = () => attempt(loadSites);
export const disconnect = () => attempt(() => command("disconnect"));

export function connect(address: string, token: string): Promise<void> {
  sites.value = null;
  return attempt(() => command("connect", { address, token }));
}

export function toggleCapture(): Promise<void> {
  const name = program.value?.phase === "idle" ? "start" : "stop";
  return attempt(async () => {
    await ask(`program/${name}`);
    awaitsTrace = true;
    await update();
  });
}

export function switchSite(site: Site, status: string): Promise<void> {
  return attempt(() => ask("program/switch", { site: site.id, status }).finally(() => loadSites()));
}
