import { retry } from "../state/loaders";
import { useViewer, type Viewer, ViewerContext } from "../ui/context";
import { Drawer } from "./Drawer";
import { Help } from "./Help";
import { Palette } from "./Palette";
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

function Dialogs() {
  const { dialog } = useViewer().state;
  const shown = dialog.value;
  const close = () => dialog.value === shown && (dialog.value = null);
  return shown && (shown === "help" ? <Help onClose={close} /> : <Palette onClose={close} />);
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
