/** Writes a `traceglass record --ftrace` command for a POSIX shell. */
import { option, quoted } from "../../files/quoting";

/** As the server takes it, where the page may record. */
export interface Recording {
  /** Whether the usual events are left out. */
  only: boolean;
  events: string[];
  tracer: string;
  /** The functions that the tracer is limited to. */
  functions: string[];
  /** The functions whose calls function_graph records. */
  graphed: string[];
  bufferKb: string;
  output: string;
  program: string[];
}

const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;

/** Splits at spaces. A pair of quotes keeps a word together, and nothing else is special. */
export const wordsOf = (line: string): string[] =>
  (line.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));

const options = (name: string, values: string[]) =>
  values.filter(Boolean).map((value) => option(name, value));

export const commandOf = (recording: Recording): string =>
  [
    "traceglass record --ftrace",
    ...(recording.only ? ["--ftrace-only"] : []),
    ...options("--ftrace-event", recording.events),
    ...options("--ftrace-tracer", [recording.tracer]),
    ...options("--ftrace-function", recording.functions),
    ...options("--ftrace-graph", recording.graphed),
    ...options("--ftrace-buffer-kb", [recording.bufferKb]),
    ...options("--output", [recording.output]),
    "--",
    ...recording.program.map(quoted),
  ].join(" ");
