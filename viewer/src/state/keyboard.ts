import { pan, scrollBy, zoom } from "./actions";
import { commandsOf } from "./commands";
import type { State } from "./state";

const DOUBLINGS_PER_SECOND = 4.5;
const PIXELS_PER_SECOND = 1100;
/** What a tap is worth, however brief. */
const TAP_SECONDS = 0.05;
const LONGEST_FRAME_SECONDS = 0.1;

/** Zooms about the pointer; about the newest data while following; or else about the middle. */
function zoomBy(state: State, doublings: number): void {
  const x = state.pointer.value?.x;
  const share = x === undefined ? (state.following.value ? 1 : 0.5) : x / state.width.value;
  zoom(state, share, 2 ** doublings);
}

/** Keys that act for as long as they are held, by position, so that any layout has the cross. */
const HELD: Partial<Record<string, (state: State, seconds: number) => void>> = {
  KeyW: (state, seconds) => zoomBy(state, -seconds * DOUBLINGS_PER_SECOND),
  KeyS: (state, seconds) => zoomBy(state, seconds * DOUBLINGS_PER_SECOND),
  KeyA: (state, seconds) => pan(state, -seconds * PIXELS_PER_SECOND),
  KeyD: (state, seconds) => pan(state, seconds * PIXELS_PER_SECOND),
  ArrowLeft: (state, seconds) => pan(state, -seconds * PIXELS_PER_SECOND),
  ArrowRight: (state, seconds) => pan(state, seconds * PIXELS_PER_SECOND),
  ArrowUp: (state, seconds) => scrollBy(state, -seconds * PIXELS_PER_SECOND),
  ArrowDown: (state, seconds) => scrollBy(state, seconds * PIXELS_PER_SECOND),
};

function isTyping({ target }: KeyboardEvent): boolean {
  const typedIn = "input:not([type=checkbox]), textarea, select, .menu *";
  // A dialog keeps the keys even if what had the focus in it has gone.
  if (document.querySelector("dialog[open]")) return true;
  return target instanceof HTMLElement && target.matches(typedIn);
}

/** A key as commands name it. Shift is part of a sign such as "?", and is not named with one. */
function nameOf({ key, shiftKey, ctrlKey, metaKey }: KeyboardEvent): string {
  const shifted = shiftKey && (key.length > 1 || key.toLowerCase() !== key.toUpperCase());
  return `${ctrlKey || metaKey ? "mod+" : ""}${shifted ? "shift+" : ""}${key.toLowerCase()}`;
}

export function listenToKeys(state: State): void {
  const held = new Set<string>();
  let frame = 0;
  let lastTime = 0;

  function advance() {
    const now = performance.now();
    const seconds = Math.min((now - lastTime) / 1000, LONGEST_FRAME_SECONDS);
    lastTime = now;
    for (const code of held) HELD[code]?.(state, seconds);
    frame = held.size > 0 ? requestAnimationFrame(advance) : 0;
  }

  addEventListener("keydown", (event) => {
    const name = nameOf(event);
    if (event.defaultPrevented || event.altKey) return;
    if (isTyping(event) && !name.startsWith("mod+")) return;
    const command = commandsOf(state).find((each) => each.key === name);
    const move = command || name.startsWith("mod+") ? undefined : HELD[event.code];
    if (!move && !command) return;
    event.preventDefault();
    if (!move) {
      command?.run();
    } else if (!held.has(event.code)) {
      held.add(event.code);
      move(state, TAP_SECONDS);
      lastTime = performance.now();
      frame ||= requestAnimationFrame(advance);
    }
  });
  addEventListener("keyup", (event) => {
    // macOS sends no keyup for a key that is let go while Command is down.
    if (event.key === "Meta") held.clear();
    held.delete(event.code);
  });
  addEventListener("blur", () => held.clear());
}
