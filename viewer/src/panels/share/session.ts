/** The view as a file: all that the address holds, and the title of its trace. */
import { saveFile, type State } from "../../kit";
import { adopt, decode, encode } from "../../state/address";

const LARGEST_FILE = 16 << 20;

export function saveSession(state: State): void {
  const { title } = state.trace.value;
  const session = { traceglass_session: encode(state.kept.snapshot()), trace: title };
  saveFile(`${title}.session.json`, new Blob([JSON.stringify(session, null, 2), "\n"]));
}

async function load(state: State, file: File): Promise<string> {
  const text = file.size > LARGEST_FILE ? "" : await file.text();
  const { traceglass_session: view, trace } = JSON.parse(text) as Record<string, unknown>;
  if (typeof view !== "string") throw new TypeError();
  const snapshot = decode(view);
  if (!snapshot) return `${file.name} is from another version, so it was not loaded`;
  adopt(state, snapshot);
  return trace === state.trace.value.title
    ? `Loaded ${file.name}`
    : `Loaded ${file.name}, which was saved for another trace: ${String(trace)}`;
}

export function loadSession(state: State): void {
  const input = Object.assign(document.createElement("input"), { type: "file", accept: ".json" });
  input.onchange = () => {
    const file = input.files?.[0];
    if (!file) return;
    load(state, file).then(state.announce, () =>
      state.announce(`${file.name} is not a saved session`),
    );
  };
  input.click();
}
