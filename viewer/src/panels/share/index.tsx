import { signal } from "@preact/signals";
import {
  type Command,
  copyText,
  Dialog,
  Failure,
  type Feature,
  Menu,
  MenuItem,
  messageOf,
  rangeOf,
  saveFile,
  type State,
} from "../../kit";
import { addressOf, resetView } from "../../state/address";
import { pictureOf } from "./picture";
import { loadSession, saveSession } from "./session";

interface Saving {
  abort: AbortController;
  path?: string;
  command?: string;
  error?: string;
}

export default function (state: State): Feature {
  const saving = signal<Saving | null>(null);

  function saveRange() {
    const abort = new AbortController();
    const scope = state.area.value ? state.scope.value : rangeOf(state.view.value);
    const finish = (outcome: Partial<Saving>) => {
      if (!abort.signal.aborted) saving.value = { abort, ...outcome };
    };
    saving.value = { abort };
    state.source
      .call<Partial<Saving>>("save-range", { ...scope }, abort.signal)
      .then(finish, (error: unknown) => finish({ error: messageOf(error) }));
  }

  const commands: Command[] = [
    {
      title: "Copy a link to this view",
      run() {
        copyText(addressOf(state));
        state.announce("Copied the link. It works for as long as this viewer runs");
      },
    },
    {
      title: "Save the view as an image",
      run: () =>
        pictureOf(state).toBlob((png) => png && saveFile(`${state.trace.value.title}.png`, png)),
    },
    {
      title: "Save the selection as a new trace",
      enabled: () => state.source.capabilities.has("save-range"),
      run: saveRange,
    },
    { title: "Save the session to a file", run: () => saveSession(state) },
    { title: "Load a session from a file", run: () => loadSession(state) },
    { title: "Reset the view", run: () => resetView(state) },
  ];

  function Saved({ abort, path, command = "", error }: Saving) {
    const close = () => {
      abort.abort();
      saving.value = null;
    };
    return (
      <Dialog title={path ? "Saved as a new trace" : "Saving a new trace"} onClose={close}>
        {error !== undefined ? <Failure message={error} /> : <code>{path ?? "Writing…"}</code>}
        {path && (
          <footer>
            <button onClick={() => copyText(command)}>Copy the command that opens it</button>
          </footer>
        )}
      </Dialog>
    );
  }

  const Toolbar = () => (
    <>
      <Menu label="Keep and share" icon="share">
        {commands.map((command) => (
          <MenuItem disabled={command.enabled?.() === false} onClick={() => command.run()}>
            {command.title}
          </MenuItem>
        ))}
      </Menu>
      {saving.value && <Saved {...saving.value} />}
    </>
  );
  return { commands, Toolbar };
}
