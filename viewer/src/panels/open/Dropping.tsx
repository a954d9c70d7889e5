import { useLayoutEffect } from "preact/hooks";
import { Dialog, Failure } from "../../kit";
import { acceptDrops, cancel, choose, isDragging, progress } from "./files";
import "./open.css";

export function ProgressBar({ task, share }: { task: string; share: number | null }) {
  return (
    <label class="open-progress">
      <span class="name">{task}</span>
      {share === null ? <progress key="unknown" /> : <progress value={share} />}
    </label>
  );
}

function Progress() {
  if (!progress.value) return null;
  const { error, ...step } = progress.value;
  return (
    <Dialog title={error === null ? "Opening" : "This cannot be opened"} onClose={cancel}>
      {error === null ? <ProgressBar {...step} /> : <Failure message={error} />}
      <footer>
        {error !== null && <button onClick={() => choose("files")}>Choose another</button>}
        {error === null && <button onClick={cancel}>Cancel</button>}
      </footer>
    </Dialog>
  );
}

/** While this is on the page, files can be dropped anywhere on it. */
export function Dropping() {
  useLayoutEffect(acceptDrops, []);
  return (
    <>
      {isDragging.value && <div class="open-target">Drop to open</div>}
      <Progress />
    </>
  );
}
