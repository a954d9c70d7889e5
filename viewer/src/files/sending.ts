/** Sends the user's files to the server, and goes to their trace once it is ready. */
import { signal } from "@preact/signals";
import { messageOf, type State } from "../kit";
import { append } from "./arranging";
import { addressOf, ask, formatBytes, type Opening, pause } from "./desk";
import { isSession, readSession, restoreSession } from "./session";

const POLL_MS = 150;

interface Named {
  /** With the folders that it was dropped in. */
  path: string;
  file: File;
}

export const progress = signal<Pick<Opening, "task" | "share" | "error"> | null>(null);
/** What a drop would do, while files are dragged over the page. */
export const dragged = signal<"open" | "append" | null>(null);
export const readingOptions = signal<Record<string, string>>({});
let current = new AbortController();
let chooseAgain = (): void => undefined;

async function filesUnder(entry: FileSystemEntry): Promise<Named[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Named[] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (some.length === 0) return found;
    for (const child of some) found.push(...(await filesUnder(child)));
  }
}

const named = (file: File): Named => ({ path: file.webkitRelativePath || file.name, file });

/** `fetch` does not tell how much has been sent. */
function send(id: string, { path, file }: Named, abort: AbortSignal, onSent: (n: number) => void) {
  return new Promise<void>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `api/opening/file?${new URLSearchParams({ id, name: path }).toString()}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onSent(loaded);
    request.onloadend = () => {
      const refusal = request.response as { error?: string } | null;
      if (request.status === 200) resolve();
      else reject(new Error(refusal?.error ?? `${path} could not be sent to the server.`));
    };
    abort.onabort = () => request.abort();
    request.send(file);
  });
}

async function upload(files: Named[], abort: AbortSignal): Promise<number> {
  if (files.length === 0) throw new Error("There are no files in what was dropped.");
  const total = files.reduce((sum, { file }) => sum + file.size, 0);
  const { id } = await ask<{ id: string }>("opening/new", { files: files.length, bytes: total });
  const show = (task: string, share: number | null) => {
    if (!abort.aborted) progress.value = { task, share, error: null };
  };
  try {
    let done = 0;
    for (const each of files) {
      abort.throwIfAborted();
      const task = `Sending ${each.path} (${formatBytes(each.file.size)})`;
      await send(id, each, abort, (sent) => show(task, (done + sent) / total));
      done += each.file.size;
    }
    await ask("opening/start", { ...readingOptions.value, id });
    for (;;) {
      const { task, share, error, opened } = await ask<Opening>("opening", { id });
      abort.throwIfAborted();
      if (error !== null) throw new Error(error);
      if (opened !== null) return opened;
      show(task, share);
      await pause(POLL_MS);
    }
  } catch (error) {
    await ask("opening/cancel", { id }).catch(() => null);
    throw error;
  }
}

export function cancel(): void {
  current.abort();
  progress.value = null;
}

/** What becomes of files once the server has opened them under this number. */
type Use = (opened: number) => Promise<void>;

/** A saved session among the files is restored, with the rest as its files. */
async function open(files: Promise<Named[]>, state: State | null, use?: Use): Promise<void> {
  cancel();
  const abort = (current = new AbortController()).signal;
  progress.value = { task: "Sending", share: null, error: null };
  try {
    const all = await files;
    let session: Named | undefined;
    for (const each of use ? [] : all) {
      const isLoose = each.path === each.file.name;
      if (isLoose && (await isSession(each.file))) session = each;
    }
    if (session) {
      const [saved, rest] = [await readSession(session.file), all.filter((e) => e !== session)];
      await restoreSession(state, saved, rest.length > 0 ? [await upload(rest, abort)] : []);
    } else {
      const opened = await upload(all, abort);
      if (use) await use(opened);
      else location.assign(addressOf(opened));
    }
    progress.value = null; // or going back to this page would show it again
  } catch (error) {
    if (abort.aborted) return;
    chooseAgain = () => choose("files", state, use);
    progress.value = { task: "", share: null, error: messageOf(error) };
  }
}

export function choose(what: "files" | "folder", state: State | null, use?: Use): void {
  const input = document.createElement("input");
  Object.assign(input, { type: "file", multiple: true, webkitdirectory: what === "folder" });
  input.onchange = () =>
    void open(Promise.resolve([...(input.files ?? [])].map(named)), state, use);
  input.click();
}

const appendingTo = (state: State) => (opened: number) => append(state, opened);

export const chooseToAppend = (state: State) => choose("files", state, appendingTo(state));

/** After a failure, for the same purpose. */
export const chooseAnother = () => chooseAgain();

/** Makes the whole page take dropped files and folders. Gives the function that ends that. */
export function acceptDrops(state: State | null): () => void {
  const aimOf = ({ clientX }: DragEvent) => (state && clientX > innerWidth / 2 ? "append" : "open");
  const listening = new AbortController();
  const on = (type: "dragover" | "dragleave" | "drop", act: (event: DragEvent) => void) => {
    const filter = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      act(event);
    };
    addEventListener(type, filter, { signal: listening.signal });
  };
  on("dragover", (event) => (dragged.value = aimOf(event)));
  on("dragleave", (event) => (dragged.value = event.relatedTarget ? aimOf(event) : null));
  on("drop", (event) => {
    dragged.value = null;
    const lists = [...(event.dataTransfer?.items ?? [])].map(async (item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesUnder(entry) : file ? [named(file)] : [];
    });
    const use = state && aimOf(event) === "append" ? appendingTo(state) : undefined;
    void open(
      Promise.all(lists).then((all) => all.flat()),
      state,
      use,
    );
  });
  return () => listening.abort();
}
