export const columnWidth = 2;
const usualTickGap = 110; // pixels
const fewestTicks = 3;
const hatchGap = 6;

/** One row's canvas, for one range of time. */
export class Brush {
  constructor(context, { width, height }, { from, to }, theme) {
    Object.assign(this, { context, width, height, from, to, theme });
  }

  xOf(time) {
    return ((time - this.from) / (this.to - this.from)) * this.width;
  }

  timeOf(x) {
    return this.from + (x / this.width) * (this.to - this.from);
  }

  fill(colour, x, y, width, height, opacity = 1) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: opacity });
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  hatch(colour, x, width) {
    const { context, height } = this;
    context.save();
    context.beginPath();
    context.rect(x, 0, width, height);
    context.clip();
    context.beginPath();
    for (let foot = x - height; foot < x + width; foot += hatchGap) {
      context.moveTo(foot, height);
      context.lineTo(foot + height, 0);
    }
    Object.assign(context, { strokeStyle: colour, globalAlpha: 0.6 }).stroke();
    context.restore();
  }

  /** The left edge and the width of what shows of a span, which is never too thin to see. Null if nothing does. */
  extentOf({ start, length }, least = 1) {
    if (start > this.to || start + length < this.from) return null;
    const left = Math.max(this.xOf(start), 0);
    return [left, Math.max(Math.min(this.xOf(start + length), this.width) - left, least)];
  }

  widthOf(text) {
    return this.context.measureText(text).width;
  }

  write(text, colour, x, y, room = Infinity) {
    const letterWidth = 6.5;
    const fits = Math.floor(room / letterWidth);
    if (fits < 3) return;
    this.context.fillStyle = colour;
    this.context.fillText(text.length > fits ? `${text.slice(0, fits - 1)}…` : text, x, y, Math.min(room, this.width));
  }

  /** Each has its `x`, and the stretch of time that it stands for. */
  columns() {
    return Array.from({ length: Math.ceil(this.width / columnWidth) }, (_, index) => {
      const x = index * columnWidth;
      return { x, from: this.timeOf(x), to: this.timeOf(x + columnWidth) };
    });
  }

  ticks() {
    // A round step is up to 2.5 times the least.
    const least = (this.to - this.from) / Math.max(this.width / usualTickGap, 2.5 * fewestTicks);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max([1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least), 1);
    const first = Math.ceil(this.from / step);
    const times = Array.from({ length: Math.floor(this.to / step) - first + 1 }, (_, index) => (first + index) * step);
    return { step, times };
  }
}
