import { useSignal } from "@preact/signals";
import type { CanvasHTMLAttributes } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { colorsOf } from "../timeline/colors";
import { keepPainted, type Sheet } from "../timeline/surface";
import { setFont } from "../timeline/text";
import { useViewer } from "./context";

/** Fills its parent. It draws again when it is rendered, and when a signal that `draw` read changes. */
export function Canvas(props: CanvasHTMLAttributes & { draw: (sheet: Sheet) => void }) {
  const { draw, ...attributes } = props;
  const { state } = useViewer();
  const canvas = useRef<HTMLCanvasElement>(null);
  const latest = useSignal(draw);
  useLayoutEffect(() => {
    latest.value = draw;
  });
  useLayoutEffect(() => {
    if (!canvas.current) return;
    return keepPainted(canvas.current, {
      draw(sheet) {
        setFont(sheet, colorsOf(state.theme.value));
        if (sheet.width > 0) latest.value(sheet);
      },
    });
  }, []);
  return <canvas ref={canvas} data-fills {...attributes} />;
}
