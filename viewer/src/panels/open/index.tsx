import { signal } from "@preact/signals";
import { take } from "../../files/desk";
import { choose, chooseToAppend } from "../../files/sending";
import { Dialog, type Feature, Menu, MenuItem, type State } from "../../kit";
import { Dropping } from "./Dropping";
import { Options } from "./Options";

const isAsking = signal(false);

function OptionsDialog({ state }: { state: State }) {
  const close = () => (isAsking.value = false);
  return (
    <Dialog title="Open with options" onClose={close}>
      <Options />
      <footer>
        <button
          class="primary"
          onClick={() => {
            close();
            choose("files", state);
          }}
        >
          Choose files
        </button>
      </footer>
    </Dialog>
  );
}

export default (state: State): Feature => {
  const news = take("news");
  if (news) state.announce(news);
  return {
    needs: ["opening"],
    commands: [
      {
        title: "Open a trace",
        key: "mod+o",
        group: "Open and capture",
        run: () => choose("files", state),
      },
      {
        title: "Append a file to this trace",
        key: "shift+o",
        group: "Open and capture",
        run: () => chooseToAppend(state),
      },
      { title: "Open a folder", run: () => choose("folder", state) },
      { title: "Open with a clock offset or a text encoding", run: () => (isAsking.value = true) },
    ],
    Toolbar: () => (
      <>
        <Menu icon="open" label="Open">
          <MenuItem onClick={() => choose("files", state)}>Open a trace</MenuItem>
          <MenuItem onClick={() => choose("folder", state)}>Open a folder</MenuItem>
          <MenuItem onClick={() => chooseToAppend(state)}>Append a file to this trace</MenuItem>
        </Menu>
        {isAsking.value && <OptionsDialog state={state} />}
        <Dropping state={state} />
      </>
    ),
  };
};
