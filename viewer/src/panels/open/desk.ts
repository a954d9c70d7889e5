/** The server's side of opening and capturing, which works with or without an open trace. */
import { httpSource } from "../../data/http";
import type { Parameters } from "../../kit";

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

export function formatBytes(bytes: number): string {
  const step = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${Number((bytes / 1000 ** step).toPrecision(3))} ${["B", "kB", "MB", "GB"][step]}`;
}
