import { useLayoutEffect, useRef } from "preact/hooks";
import { useViewer } from "../ui/context";
import { Facts, IconButton } from "../ui/controls";

const KEYS: [keys: string, action: string][] = [
  ["W S", "Zoom in, out"],
  ["A D", "Pan left, right"],
  ["↑ ↓", "Scroll the tracks"],
  ["F", "Fit the selection"],
  ["0", "Show the whole trace"],
  ["/", "Search names"],
  ["N P", "Next, previous match"],
  ["T", "Filter tracks"],
  ["Esc", "Clear selection and search"],
  ["?", "Show this help"],
];

const pointerHelp = (wheelZooms: boolean): [string, string][] => [
  ["Wheel", wheelZooms ? "Zoom" : "Scroll the tracks"],
  ["Shift+wheel", wheelZooms ? "Scroll the tracks" : "Pan"],
  ["Ctrl+wheel, pinch", "Zoom"],
  ["Wheel on the names", "Scroll the tracks"],
  ["Drag", "Pan and scroll"],
  ["Shift+drag", "Measure, snapping to edges"],
  ["Drag on the axis", "Measure"],
  ["Drag on the overview", "Move or resize the view"],
  ["Click", "Select"],
  ["Double-click", "Zoom to a span"],
];

export function Help() {
  const { state } = useViewer();
  const dialog = useRef<HTMLDialogElement>(null);
  const open = state.helpOpen.value;
  const close = () => (state.helpOpen.value = false);
  useLayoutEffect(() => (open ? dialog.current?.showModal() : dialog.current?.close()), [open]);
  return (
    <dialog
      ref={dialog}
      aria-label="Help"
      onClose={close}
      onClick={(event) => event.target === dialog.current && close()}
    >
      <div class="help">
        <header>
          <h2>Getting around</h2>
          <IconButton icon="close" label="Close the help" onClick={close} />
        </header>
        <dl class="facts">
          {KEYS.map(([keys, action]) => (
            <div>
              <dt>
                {keys.split(" ").map((key) => (
                  <kbd>{key}</kbd>
                ))}
              </dt>
              <dd>{action}</dd>
            </div>
          ))}
        </dl>
        <Facts facts={pointerHelp(state.wheelZooms.value)} />
        <label>
          <input
            type="checkbox"
            checked={!state.wheelZooms.value}
            onChange={(event) => (state.wheelZooms.value = !event.currentTarget.checked)}
          />
          Scroll with the wheel instead of zooming (suits a trackpad)
        </label>
      </div>
    </dialog>
  );
}
