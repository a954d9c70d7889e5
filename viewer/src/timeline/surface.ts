import { effect } from "@preact/signals";

export interface Sheet {
  ctx: CanvasRenderingContext2D;
  /** In CSS pixels, as is the context's transform. */
  width: number;
  height: number;
  /** Device pixels in a CSS pixel. */
  ratio: number;
}

export interface Painter {
  /** Draws on a cleared canvas. It is called again when any signal that it read changes. */
  draw(sheet: Sheet): void;
  /** It covers every pixel, which spares the browser from blending the canvas. */
  opaque?: boolean;
  resized?(width: number, height: number): void;
  invalidated?(): void;
}

export function contextOf(canvas: HTMLCanvasElement, opaque = false): CanvasRenderingContext2D {
  const ctx = canvas.getContext("2d", { alpha: !opaque });
  if (!ctx) throw new Error("This browser cannot draw on a canvas.");
  return ctx;
}

/** Owns a canvas's size and pixel density, and redraws it at most once a frame. */
export function keepPainted(canvas: HTMLCanvasElement, painter: Painter): () => void {
  const ctx = contextOf(canvas, painter.opaque);
  const listeners = new AbortController();
  let [width, height, frame] = [0, 0, 0];
  let unsubscribe: (() => void) | undefined;

  function invalidate() {
    frame ||= requestAnimationFrame(paint);
    painter.invalidated?.();
  }

  function paint() {
    frame = 0;
    const ratio = devicePixelRatio;
    const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
    if (canvas.width !== across) canvas.width = across;
    if (canvas.height !== down) canvas.height = down;
    ctx.reset();
    ctx.scale(ratio, ratio);
    let drawn = false;
    // The first run draws and so subscribes; a second only means that the picture is stale.
    unsubscribe = effect(() => {
      if (drawn) invalidate();
      else painter.draw({ ctx, width, height, ratio });
      drawn = true;
    });
  }

  function measure() {
    const box = canvas.getBoundingClientRect();
    if (box.width === width && box.height === height) return false;
    ({ width, height } = box);
    unsubscribe?.();
    painter.resized?.(width, height);
    return true;
  }

  function watchDensity() {
    const changed = () => {
      watchDensity();
      unsubscribe?.();
      invalidate();
    };
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", changed, {
      once: true,
      signal: listeners.signal,
    });
  }

  const observer = new ResizeObserver(() => measure() && invalidate());
  observer.observe(canvas);
  watchDensity();
  // At once, not in the next frame: the first drawing is what asks for the first tiles.
  measure();
  paint();

  return () => {
    observer.disconnect();
    listeners.abort();
    cancelAnimationFrame(frame);
    unsubscribe?.();
  };
}

/** Fills a rectangle on whole device pixels, so that it is sharp at any density. */
export function fillSharp({ ctx, ratio }: Sheet, x: number, y: number, w: number, h: number) {
  const snap = (value: number) => Math.round(value * ratio) / ratio;
  ctx.fillRect(snap(x), snap(y), Math.max(snap(w), 1 / ratio), Math.max(snap(h), 1 / ratio));
}

/** Draws without leaving any setting of the context changed, and perhaps within some rows only. */
export function isolated(sheet: Sheet, draw: () => void, clip?: { y: number; height: number }) {
  const { ctx } = sheet;
  ctx.save();
  if (clip) {
    ctx.beginPath();
    ctx.rect(0, clip.y, sheet.width, clip.height);
    ctx.clip();
  }
  draw();
  ctx.restore();
}
