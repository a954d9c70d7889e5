import { groupBy } from "../state/tree";
import { useViewer } from "../ui/context";
import { Dialog } from "../ui/popups";

const KEY_NAMES: Partial<Record<string, string>> = {
  mod: navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl",
  escape: "Esc",
  pageup: "PgUp",
  pagedown: "PgDn",
  arrowup: "↑",
  arrowdown: "↓",
};

/** The keys that are not single commands. */
const MOVING_KEYS = [
  { group: "Move", key: "w s", title: "Zoom in, out" },
  { group: "Move", key: "a d", title: "Pan left, right" },
  { group: "Move", key: "↑ ↓", title: "Scroll the tracks" },
];
const PANEL_KEYS = { group: "Panels", key: "1…9", title: "Open that panel" };

const pointerHelp = (wheelZooms: boolean): [string, string][] => [
  ["Wheel", wheelZooms ? "Zoom" : "Scroll the tracks"],
  ["Shift+wheel", wheelZooms ? "Scroll the tracks" : "Pan"],
  ["Ctrl+wheel, pinch", "Zoom"],
  ["Drag", "Pan and scroll"],
  ["Click", "Select a span"],
  ["Double-click", "Zoom to a span"],
  ["Shift+drag, right drag", "Select an area"],
  ["The same, leftwards", "Select strictly"],
  ["Right-click", "Select a span's area"],
  ["Alt+click", "Set marker A; with Shift, B"],
  ["Drag on the axis", "Select a time on all tracks"],
  ["Double-click the axis", "Add a bookmark"],
  ["Drag on the overview", "Move or resize the view"],
];

export function Keys({ keys }: { keys: string }) {
  const nameOf = (key: string) => KEY_NAMES[key] ?? key.charAt(0).toUpperCase() + key.slice(1);
  return (
    <span class="keys">
      {keys.split(/[ +](?=.)/).map((key) => (
        <kbd>{nameOf(key)}</kbd>
      ))}
    </span>
  );
}

export function Help({ onClose }: { onClose: () => void }) {
  const { state } = useViewer();
  const commands = state.features.value.flatMap((feature) => feature.commands ?? []);
  const keyed = [...MOVING_KEYS, ...commands.filter(({ key }) => key), PANEL_KEYS];
  return (
    <Dialog title="Getting around" onClose={onClose}>
      <div class="help">
        <section>
          <h3>Pointer</h3>
          {pointerHelp(state.wheelZooms.value).map(([gesture, action]) => (
            <p>
              {action} <span class="muted">{gesture}</span>
            </p>
          ))}
        </section>
        {[...groupBy(keyed, ({ group }) => group ?? "Panels")].map(([group, members]) => (
          <section>
            <h3>{group}</h3>
            {members.map(({ title, key = "" }) => (
              <p>
                {title} <Keys keys={key} />
              </p>
            ))}
          </section>
        ))}
      </div>
      <p class="muted">
        <button class="link" onClick={() => (state.dialog.value = "settings")}>
          Settings
        </button>{" "}
        can make the wheel scroll, which suits a trackpad, and use only colour-blind-safe colours.
      </p>
    </Dialog>
  );
}
