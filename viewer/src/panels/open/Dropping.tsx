import { useLayoutEffect } from "preact/hooks";
import { acceptDrops, cancel, chooseAnother, dragged, progress } from "../../files/sending";
import { Dialog, Failure, type State } from "../../kit";
import { Missing } from "./Missing";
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
        {error !== null && <button onClick={chooseAnother}>Choose another</button>}
        {error === null && <button onClick={cancel}>Cancel</button>}
      </footer>
    </Dialog>
  );
}

/** While this is on the page, files can be dropped anywhere on it. */
export function Dropping({ state }: { state: State | null }) {
  useLayoutEffect(() => acceptDrops(state), []);
  return (
    <>
      {dragged.value && (
        <div class="open-targets">
          <div data-aimed={dragged.value === "open"}>
            Drop to open{state && <span>as a trace of its own</span>}
          </div>
          {state && (
            <div data-aimed={dragged.value === "append"}>
              Drop to append<span>to {state.trace.value.title}, merged by time</span>
            </div>
          )}
        </div>
      )}
      <Missing state={state} />
      <Progress />
    </>
  );
}
