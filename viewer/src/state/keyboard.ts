import { fitSelection, pan, scrollBy, select, showAll, zoom } from "./actions";
import type { Search } from "./search";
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

function commands(state: State, search: Search): Partial<Record<string, () => void>> {
  const focus = (id: string) => () => document.querySelector<HTMLInputElement>(id)?.select();
  return {
    f: () => fitSelection(state),
    "0": () => showAll(state),
    "/": focus("#search"),
    t: focus("#filter"),
    n: () => search.step("next"),
    p: () => search.step("previous"),
    Home: () => scrollBy(state, -Infinity),
    End: () => scrollBy(state, Infinity),
    PageUp: () => scrollBy(state, -0.9 * state.height.value),
    PageDown: () => scrollBy(state, 0.9 * state.height.value),
    "?": () => (state.helpOpen.value = true),
    Escape: () => {
      select(state, null);
      search.setText("");
    },
  };
}

function isTyping({ target }: KeyboardEvent): boolean {
  return target instanceof HTMLElement && target.matches("input, textarea, dialog, dialog *");
}

export function listenToKeys(state: State, search: Search): void {
  const actions = commands(state, search);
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
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const move = HELD[event.code];
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!move && !action) return;
    event.preventDefault();
    if (!move) {
      action?.();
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
