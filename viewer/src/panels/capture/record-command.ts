/** Writes a `traceglass record --ftrace` command for a POSIX shell. The page never runs it. */

export interface Recording {
  events: string[];
  /** The functions whose calls function_graph records. */
  graphed: string[];
  bufferKb: string;
  output: string;
  program: string[];
}

const PLAIN = /^[\w@%+:,./-][\w@%+=:,./-]*$/;
const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;

/** Splits at spaces. A pair of quotes keeps a word together, and nothing else is special. */
export const wordsOf = (line: string): string[] =>
  (line.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));

/** The shell reads it as this one word, except that a leading `~/` is still the home folder. */
function quoted(word: string): string {
  if (/^~\/[^~]/.test(word)) return `~/${quoted(word.slice(2))}`;
  return PLAIN.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A value that starts with a hyphen would be taken for the next option. */
const option = (name: string, value: string) =>
  `${name}${value.startsWith("-") ? "=" : " "}${quoted(value)}`;

export const commandOf = ({ events, graphed, bufferKb, output, program }: Recording): string =>
  [
    "sudo traceglass record --ftrace",
    ...[...new Set(events)].map((event) => option("--ftrace-event", event)),
    ...graphed.map((name) => option("--ftrace-graph", name)),
    ...(bufferKb ? [option("--ftrace-buffer-kb", bufferKb)] : []),
    ...(output ? [option("--output", output)] : []),
    "--",
    ...program.map(quoted),
  ].join(" ");
