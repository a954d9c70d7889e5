/** A saved session: all that the address holds, the files with their offsets, and the plots. */
import { signal } from "@preact/signals";
import { messageOf, saveFile, type State } from "../kit";
import { plotsOf } from "../plots/store";
import { adopt, decode, encode } from "../state/address";
import type { Snapshot } from "../state/kept";
import { type Arranged, arrive, asWanted, openFiles, type Wanted } from "./arranging";
import { ask } from "./desk";

const LARGEST_FILE = 16 << 20;

export interface Saved {
  /** Of the session file itself. */
  name: string;
  view: Snapshot;
  trace: unknown;
  files: (Wanted & { path?: unknown })[];
}

/** A session that waits for some of its files, with the numbers of those sent so far. */
export const incomplete = signal<{ saved: Saved; missing: string[]; opened: number[] } | null>(
  null,
);

export async function saveSession(state: State): Promise<void> {
  const { title } = state.trace.value;
  const hasServer = state.source.capabilities.has("files");
  const files = hasServer ? await openFiles() : [];
  const { plugins, kept } = hasServer ? await plotsOf(state).origins() : { plugins: [], kept: {} };
  const session = {
    traceglass_session: encode({ ...state.kept.snapshot(), ...kept }),
    trace: title,
    files: files.map((file) => ({ ...asWanted(file), path: file.path, reading: file.reading })),
    plugins,
  };
  saveFile(`${title}.session.json`, new Blob([JSON.stringify(session, null, 2), "\n"]));
}

export const isSession = async (file: File) =>
  /^\s*\{\s*"traceglass_session"/.test(await file.slice(0, 256).text());

export async function readSession(file: File): Promise<Saved> {
  const saved = await (file.size <= LARGEST_FILE ? file.text() : Promise.resolve(""))
    .then((text) => JSON.parse(text) as Record<string, unknown> | null)
    .catch(() => null);
  const { traceglass_session: text, trace, files = [] } = saved ?? {};
  const isFile = (each: { name?: unknown } | null) => typeof each?.name === "string";
  const isList = Array.isArray(files) && files.every(isFile);
  if (typeof text !== "string" || !isList) throw new Error(`${file.name} is not a saved session`);
  const view = decode(text);
  if (!view) throw new Error(`${file.name} is from another version, so it was not loaded`);
  return { name: file.name, view, trace, files: files as Saved["files"] };
}

/** Shows its view on whatever is open. */
export function applyView(state: State, { name, view, trace }: Saved): void {
  adopt(state, view);
  const isOwn = trace === state.trace.value.title;
  const other = `, which was saved for another trace: ${String(trace)}`;
  state.announce(`Loaded ${name}${isOwn ? "" : other}`);
}

/** Its files must be open here or among those `opened`: the page never names a path. */
export async function restoreSession(
  state: State | null,
  saved: Saved,
  opened: number[] = [],
): Promise<void> {
  incomplete.value = null;
  if (saved.files.length === 0 || state?.source.capabilities.has("files") === false) {
    if (!state || opened.length > 0) {
      throw new Error(`${saved.name} names no files. Open its trace first, and then load it.`);
    }
    applyView(state, saved);
    return;
  }
  const reply = await ask<Arranged>("files/arrange", { files: saved.files, opened });
  if ("missing" in reply) {
    incomplete.value = { saved, missing: reply.missing, opened };
    return;
  }
  const changed = reply.files.filter(({ mark }, index) => mark !== saved.files[index]?.mark);
  const names = changed.map(({ name }) => name).join(", ");
  const news = `Loaded ${saved.name}${names && `. Changed since it was saved: ${names}`}`;
  await arrive(state, reply.opened, saved.view, news);
}

export function loadSession(state: State): void {
  const input = Object.assign(document.createElement("input"), { type: "file", accept: ".json" });
  input.onchange = () => {
    const file = input.files?.[0];
    if (!file) return;
    readSession(file)
      .then((saved) => restoreSession(state, saved))
      .catch((error: unknown) => state.announce(messageOf(error)));
  };
  input.click();
}
