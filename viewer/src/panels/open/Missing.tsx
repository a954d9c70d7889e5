import { quoted } from "../../files/quoting";
import { choose } from "../../files/sending";
import { applyView, incomplete, restoreSession } from "../../files/session";
import { Dialog, type State } from "../../kit";

/** Asks for the files of a session that are not open. */
export function Missing({ state }: { state: State | null }) {
  if (!incomplete.value) return null;
  const { saved, missing, opened } = incomplete.value;
  const close = () => (incomplete.value = null);
  const files = saved.files.filter(({ name }) => missing.includes(name));
  return (
    <Dialog title="The session needs its files" onClose={close}>
      <div class="open-missing">
        <ul aria-label="Missing files">
          {files.map(({ name, path }) => (
            <li>
              <strong>{name}</strong>
              <span class="muted">{typeof path === "string" && path}</span>
            </li>
          ))}
        </ul>
        <p class="muted">
          The page opens no file by its path. Choose them here, or run{" "}
          <code>traceglass view {quoted(saved.name)}</code>
        </p>
      </div>
      <footer>
        {state && (
          <button
            onClick={() => {
              close();
              applyView(state, saved);
            }}
          >
            Use its view on this trace
          </button>
        )}
        <button
          class="primary"
          onClick={() =>
            choose("files", state, (number) => restoreSession(state, saved, [...opened, number]))
          }
        >
          Choose the files
        </button>
      </footer>
    </Dialog>
  );
}
