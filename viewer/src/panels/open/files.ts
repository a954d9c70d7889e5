/** Sends the user's files to the server, and goes to their trace once it is ready. */
import { signal } from "@preact/signals";
import { messageOf } from "../../kit";
import { addressOf, ask, formatBytes, type Opening, pause } from "./desk";

const POLL_MS = 150;

interface Named {
  /** With the folders that it was dropped in. */
  path: string;
  file: File;
}

export const progress = signal<Pick<Opening, "task" | "share" | "error"> | null>(null);
export const isDragging = signal(false);
export const readingOptions = signal<Record<string, string>>({});
let current = new AbortController();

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

async function open(files: Promise<Named[]>): Promise<void> {
  cancel();
  const abort = (current = new AbortController()).signal;
  progress.value = { task: "Sending", share: null, error: null };
  try {
    const opened = await upload(await files, abort);
    progress.value = null; // or going back to this page would show it again
    location.assign(addressOf(opened));
  } catch (error) {
    if (!abort.aborted) progress.value = { task: "", share: null, error: messageOf(error) };
  }
}

export function choose(what: "files" | "folder"): void {
  const input = document.createElement("input");
  Object.assign(input, { type: "file", multiple: true, webkitdirectory: what === "folder" });
  input.onchange = () => void open(Promise.resolve([...(input.files ?? [])].map(named)));
  input.click();
}

/** Makes the whole page take dropped files and folders. Gives the function that ends that. */
export function acceptDrops(): () => void {
  const listening = new AbortController();
  const on = (type: "dragover" | "dragleave" | "drop", act: (event: DragEvent) => void) => {
    const filter = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      act(event);
    };
    addEventListener(type, filter, { signal: listening.signal });
  };
  on("dragover", () => (isDragging.value = true));
  on("dragleave", ({ relatedTarget }) => (isDragging.value = relatedTarget !== null));
  on("drop", ({ dataTransfer }) => {
    isDragging.value = false;
    const lists = [...(dataTransfer?.items ?? [])].map(async (item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesUnder(entry) : file ? [named(file)] : [];
    });
    void open(Promise.all(lists).then((all) => all.flat()));
  });
  return () => listening.abort();
}
