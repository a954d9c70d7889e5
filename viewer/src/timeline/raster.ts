import { contextOf, type Sheet } from "./surface";

/**
 * Paints rows of bars as lines one pixel high, and then stretches each to its row. A dense screen
 * has some 50,000 bars: this costs one canvas call a row, where `fillRect` would cost one a bar.
 */
export class Raster {
  private readonly canvas = document.createElement("canvas");
  private readonly ctx = contextOf(this.canvas);
  private image = new ImageData(1, 1);
  private pixels = new Uint32Array(1);
  private rows: { y: number; height: number }[] = [];

  begin(width: number, maxRows: number): void {
    if (this.image.width !== width || this.image.height < maxRows) {
      this.image = new ImageData(width, maxRows);
      this.pixels = new Uint32Array(this.image.data.buffer);
      this.canvas.width = width;
      this.canvas.height = maxRows;
    }
    this.pixels.fill(0);
    this.rows = [];
  }

  /** Starts the row that `fill` paints on. In CSS pixels. */
  addRow(y: number, height: number): void {
    this.rows.push({ y, height });
  }

  /** In device pixels. */
  fill(left: number, right: number, rgb: number, opacity: number): void {
    const { width } = this.image;
    const line = (this.rows.length - 1) * width;
    const abgr = ((opacity * 255) << 24) | ((rgb & 0xff) << 16) | (rgb & 0xff00) | (rgb >> 16);
    const end = line + Math.min(right, width);
    for (let at = line + Math.max(left, 0); at < end; at++) this.pixels[at] = abgr;
  }

  flush({ ctx, ratio }: Sheet): void {
    const { width } = this.image;
    this.ctx.putImageData(this.image, 0, 0, 0, 0, width, this.rows.length);
    ctx.save();
    ctx.resetTransform();
    ctx.imageSmoothingEnabled = false;
    this.rows.forEach(({ y, height }, line) => {
      const [top, bottom] = [Math.round(y * ratio), Math.round((y + height) * ratio)];
      ctx.drawImage(this.canvas, 0, line, width, 1, 0, top, width, bottom - top);
    });
    ctx.restore();
  }
}
