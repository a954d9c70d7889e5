/** The server's side of opening and capturing, which works with or without an open trace. */
import { httpSource } from "../data/http";
import type { Parameters } from "../kit";

export interface Opening {
  task: string;
  share: number | null;
  error: string | null;
  /** The trace's number, once it can be shown. */
  opened: number | null;
}

export const ask = <Reply = null>(route: string, given: Parameters = {}) =>
  httpSource.call<Reply>(route, given);

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export const addressOf = (opened: number) =>
  `${location.pathname.replace(/opened\/\d+\/$/, "")}opened/${opened}/`;

/** Leaves a text for the next page in this tab. */
export function leave(key: string, text: string): void {
  try {
    sessionStorage.setItem(`traceglass-${key}`, text);
  } catch {
    // a frame may have no storage
  }
}

export function take(key: string): string | null {
  try {
    const text = sessionStorage.getItem(`traceglass-${key}`);
    sessionStorage.removeItem(`traceglass-${key}`);
    return text;
  } catch {
    return null;
  }
}

/** Goes to another trace of this server, whose page will announce the `news`. */
export function goTo(address: string, news: string): void {
  leave("news", news);
  location.assign(address);
}

export function formatBytes(bytes: number): string {
  const step = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${Number((bytes / 1000 ** step).toPrecision(3))} ${["B", "kB", "MB", "GB"][step]}`;
}
