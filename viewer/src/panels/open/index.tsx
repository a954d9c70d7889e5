import { signal } from "@preact/signals";
import { Dialog, type Feature, IconButton } from "../../kit";
import { Dropping } from "./Dropping";
import { choose } from "./files";
import { Options } from "./Options";

const isAsking = signal(false);

function OptionsDialog() {
  const close = () => (isAsking.value = false);
  return (
    <Dialog title="Open with options" onClose={close}>
      <Options />
      <footer>
        <button
          class="primary"
          onClick={() => {
            close();
            choose("files");
          }}
        >
          Choose files
        </button>
      </footer>
    </Dialog>
  );
}

export default (): Feature => ({
  needs: ["opening"],
  commands: [
    { title: "Open a trace", key: "mod+o", group: "Open and capture", run: () => choose("files") },
    { title: "Open a folder", run: () => choose("folder") },
    { title: "Open with a clock offset or a text encoding", run: () => (isAsking.value = true) },
  ],
  Toolbar: () => (
    <>
      <IconButton icon="open" label="Open a trace" onClick={() => choose("files")} />
      {isAsking.value && <OptionsDialog />}
      <Dropping />
    </>
  ),
});
