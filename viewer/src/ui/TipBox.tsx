import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Tip } from "../state/feature";
import type { Point } from "../state/state";

const POINTER_GAP = 14;
const LONGEST_TITLE = 400;
const REST_MS = 250;

/** Whether a tooltip has stayed a while. A pointer that only passes asks the server nothing. */
export function useRested(): boolean {
  const [rested, setRested] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setRested(true), REST_MS);
    return () => clearTimeout(timer);
  }, []);
  return rested;
}

/** A tooltip beside a point of the nearest positioned ancestor, kept inside it. */
export function TipBox({ tip: { title, lines }, at }: { tip: Tip; at: Point }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = element.current;
    if (!box?.offsetParent) return;
    const place = (from: number, size: number, room: number) =>
      Math.max(
        0,
        from + POINTER_GAP + size > room ? from - POINTER_GAP - size : from + POINTER_GAP,
      );
    const x = place(at.x, box.offsetWidth, box.offsetParent.clientWidth);
    const y = place(at.y, box.offsetHeight, box.offsetParent.clientHeight);
    box.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
  });
  return (
    <div class="tooltip" role="tooltip" ref={element}>
      <strong>{title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE)}…` : title}</strong>
      {lines.map((line, index) => (
        <div class={index > 0 ? "muted" : ""}>{line}</div>
      ))}
    </div>
  );
}
