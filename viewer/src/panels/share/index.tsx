import { signal } from "@preact/signals";
import { loadSession, saveSession } from "../../files/session";
import {
  type Command,
  copyText,
  type Feature,
  Menu,
  MenuItem,
  saveFile,
  type State,
} from "../../kit";
import { addressOf, resetView } from "../../state/address";
import { pictureOf } from "./picture";
import { SaveRange } from "./SaveRange";

export default function (state: State): Feature {
  const saving = signal<"store" | "export" | null>(null);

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
      run: () => (saving.value = "store"),
    },
    {
      title: "Save the selection for another tool",
      enabled: () => state.source.capabilities.has("export-range"),
      run: () => (saving.value = "export"),
    },
    { title: "Save the session to a file", run: () => void saveSession(state).catch(state.report) },
    { title: "Load a session from a file", run: () => loadSession(state) },
    { title: "Reset the view", run: () => resetView(state) },
  ];

  const Toolbar = () => (
    <>
      <Menu label="Keep and share" icon="share">
        {commands.map((command) => (
          <MenuItem disabled={command.enabled?.() === false} onClick={() => command.run()}>
            {command.title}
          </MenuItem>
        ))}
      </Menu>
      {saving.value && (
        <SaveRange
          state={state}
          asks={saving.value === "export"}
          onClose={() => (saving.value = null)}
        />
      )}
    </>
  );
  return { commands, Toolbar };
}
