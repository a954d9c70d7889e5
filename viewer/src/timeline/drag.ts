import type { Point } from "../state/state";

/** A press that moves less than this is a click. */
const CLICK_SLOP = 3;

export interface Gesture {
  move(at: Point, last: Point): void;
  click?(at: Point): void;
  end?(): void;
}

export function pointIn(element: Element, event: MouseEvent): Point {
  const box = element.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/** Follows one press, with points relative to where the pressed element was when it began. */
export function drag(
  press: PointerEvent,
  begin: (start: Point) => Gesture,
  anyButton = false,
): void {
  if ((press.button > 1 && !anyButton) || !press.isPrimary) return;
  const element = press.currentTarget as HTMLElement;
  const start = pointIn(element, press);
  const gesture = begin(start);
  const done = new AbortController();
  const options = { signal: done.signal };
  let last = start;

  const move = (event: PointerEvent) => {
    const [dx, dy] = [event.clientX - press.clientX, event.clientY - press.clientY];
    if (last === start && Math.hypot(dx, dy) < CLICK_SLOP) return;
    const at = { x: start.x + dx, y: start.y + dy };
    gesture.move(at, last);
    last = at;
  };
  const finish = (event: PointerEvent) => {
    done.abort();
    if (last === start && event.type === "pointerup") gesture.click?.(start);
    gesture.end?.();
  };
  element.setPointerCapture(press.pointerId);
  element.addEventListener("pointermove", move, options);
  element.addEventListener("pointerup", finish, options);
  element.addEventListener("pointercancel", finish, options);
}
