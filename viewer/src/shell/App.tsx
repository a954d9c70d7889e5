import { retry } from "../state/loaders";
import { useViewer, type Viewer, ViewerContext } from "../ui/context";
import { Drawer } from "./Drawer";
import { Help } from "./Help";
import { Palette } from "./Palette";
import { Settings } from "./Settings";
import { Status } from "./Status";
import { Timeline } from "./Timeline";
import { Toolbar } from "./Toolbar";

function Problem() {
  const { state } = useViewer();
  if (state.problem.value === null) return null;
  return (
    <div class="problem" role="alert">
      <span>{state.problem.value}</span>
      <button onClick={() => retry(state)}>Try again</button>
    </div>
  );
}

function Announcement() {
  return (
    <div class="toast" aria-live="polite">
      {useViewer().state.announcement.value}
    </div>
  );
}

const DIALOGS = { help: Help, commands: Palette, settings: Settings };

function Dialogs() {
  const { dialog } = useViewer().state;
  const shown = dialog.value;
  const close = () => dialog.value === shown && (dialog.value = null);
  const Shown = shown && DIALOGS[shown];
  return Shown && <Shown onClose={close} />;
}

export function App(viewer: Viewer) {
  return (
    <ViewerContext.Provider value={viewer}>
      <Toolbar />
      <Problem />
      <Timeline />
      <Status />
      <Drawer />
      <Dialogs />
      <Announcement />
    </ViewerContext.Provider>
  );
}
