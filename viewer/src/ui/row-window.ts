import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clamp } from "../time/viewport";

/** Of a row and of the headings, as in table.css. */
const ROW = 22;
const HEAD = 24;
/** Browsers cannot lay out a taller element, so a longer list scrolls faster than one to one. */
export const TALLEST_SCROLL = 8_000_000;

/** Which rows of a list are on screen, as its element scrolls over a spacer `travel` pixels tall. */
export function useRowWindow(scroller: RefObject<HTMLElement | null>, count: number) {
  const [{ y, height }, setPlace] = useState({ y: 0, height: 0 });
  const room = Math.max(0, height - HEAD);
  const furthest = Math.max(0, count * ROW - room);
  const speed = Math.max(1, furthest / TALLEST_SCROLL);
  const top = Math.min(y, furthest);

  const measure = () => {
    const element = scroller.current;
    // A hidden panel has no height, and would lose its place.
    if (!element?.clientHeight) return;
    const scrolled = element.scrollTop * speed;
    setPlace((before) => ({
      y: Math.abs(scrolled - before.y) < speed ? before.y : scrolled,
      height: element.clientHeight,
    }));
  };
  const latest = useRef(measure);
  latest.current = measure;
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => latest.current());
    if (scroller.current) observer.observe(scroller.current);
    measure();
    return () => observer.disconnect();
  }, []);

  const first = Math.floor(top / ROW);
  return {
    first,
    end: Math.min(count, Math.ceil((top + room) / ROW)),
    offset: Math.round(top - first * ROW),
    travel: furthest / speed,
    measure,
    show(index: number) {
      const wanted = clamp(clamp(top, (index + 1) * ROW - room, index * ROW), 0, furthest);
      setPlace({ y: wanted, height });
      if (scroller.current) scroller.current.scrollTop = wanted / speed;
    },
  };
}
