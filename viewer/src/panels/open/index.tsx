import { type Feature, IconButton } from "../../kit";
import { Dropping } from "./Dropping";
import { choose } from "./files";

export default (): Feature => ({
  needs: ["opening"],
  commands: [
    { title: "Open a trace", key: "mod+o", group: "Open and capture", run: () => choose("files") },
    { title: "Open a folder", run: () => choose("folder") },
  ],
  Toolbar: () => (
    <>
      <IconButton icon="open" label="Open a trace" onClick={() => choose("files")} />
      <Dropping />
    </>
  ),
});
