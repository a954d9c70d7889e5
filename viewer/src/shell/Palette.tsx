import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { goToTrack } from "../state/actions";
import { commandsOf } from "../state/commands";
import type { Command } from "../state/feature";
import { pathOf } from "../state/tree";
import { useViewer } from "../ui/context";
import { Dialog } from "../ui/popups";
import { Keys } from "./Help";

const MOST_SHOWN = 100;

/** Finds a command, a panel or a track by any words of its title. */
export function Palette({ onClose }: { onClose: () => void }) {
  const { state } = useViewer();
  const [text, setText] = useState("");
  const [cursor, setCursor] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  const all = useMemo<Command[]>(
    () => [
      ...commandsOf(state),
      ...state.tree.value.nodes.map((node) => ({
        title: `Track: ${pathOf(node)} ${node.detail}`,
        run: () => goToTrack(state, node.id),
      })),
    ],
    [],
  );
  const words = text.toLowerCase().split(/\s+/);
  const found = all
    .filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)))
    .slice(0, MOST_SHOWN);
  useEffect(() => list.current?.children[cursor]?.scrollIntoView({ block: "nearest" }), [cursor]);

  const run = (command: Command | undefined) => {
    if (!command) return;
    // Closed at once, so that the command can move the focus.
    list.current?.closest("dialog")?.close();
    onClose();
    command.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setCursor((cursor + step + found.length) % Math.max(found.length, 1));
    else if (event.key === "Enter") run(found[cursor]);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog title="Commands" onClose={onClose}>
      <input
        type="text"
        class="palette-input"
        role="combobox"
        aria-label="Find a command, a panel or a track"
        placeholder="Find a command, a panel or a track"
        aria-expanded
        aria-controls="palette"
        aria-activedescendant={`palette-${cursor}`}
        autocomplete="off"
        value={text}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setCursor(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div id="palette" class="palette" role="listbox" aria-label="Commands" ref={list}>
        {found.map((command, index) => (
          <div
            id={`palette-${index}`}
            role="option"
            aria-selected={index === cursor}
            onClick={() => run(command)}
          >
            <span class="name">{command.title}</span>
            {command.key && <Keys keys={command.key} />}
          </div>
        ))}
        {found.length === 0 && <p class="notice">Nothing has those words.</p>}
      </div>
    </Dialog>
  );
}
