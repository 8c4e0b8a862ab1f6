// What fingers do on the timeline. The style sheet leaves moves up and down to the browser, which scrolls.
import { spotOf } from './pointer.mjs';

const tapSlop = 8; // pixels
const fingerReach = 12;
const closestFingers = 20;

/** It listens above the rows, since the two fingers of a pinch seldom land on the same one. */
export class Touch {
  #fingers = new Map();
  #rows = new Map();
  /** Where the fingers and the view were when the number of fingers last changed. */
  #grip;
  #isTap = false;

  /** `scale` is an element that spans the view's time. */
  constructor(area, scale, view, tooltip) {
    Object.assign(this, { scale, view, tooltip });
    const on = (type, action) => area.addEventListener(type, (event) => event.pointerType === 'touch' && action(event));
    on('pointerdown', (event) => event.target.closest('.whole') || this.#press(event));
    on('pointermove', (event) => this.#fingers.has(event.pointerId) && this.#move(event));
    on('pointerup', (event) => this.#lift(event) && this.#isTap && this.#tap(event));
    on('pointercancel', (event) => this.#lift(event));
  }

  addRow(canvas, row) {
    this.#rows.set(canvas, row);
  }

  #measure() {
    const [one, other = one] = this.#fingers.values();
    const spread = Math.max(Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY), closestFingers);
    return { x: (one.clientX + other.clientX) / 2, spread };
  }

  #regrip() {
    if (this.#fingers.size > 0) this.#grip = { ...this.#measure(), from: this.view.from, length: this.view.length };
  }

  #press(event) {
    if (event.isPrimary) this.#fingers.clear();
    this.#fingers.set(event.pointerId, event);
    this.#isTap = event.isPrimary;
    this.#regrip();
  }

  /** Returns whether the finger was one of ours. */
  #lift(event) {
    const wasDown = this.#fingers.delete(event.pointerId);
    this.#regrip();
    return wasDown;
  }

  /** The time that was between the fingers stays between them. */
  #move(event) {
    this.#fingers.set(event.pointerId, event);
    const [grip, now] = [this.#grip, this.#measure()];
    this.#isTap &&= Math.abs(now.x - grip.x) < tapSlop;
    if (this.#isTap) return;
    const { left, width } = this.scale.getBoundingClientRect();
    const length = this.view.allowedLength((grip.length * grip.spread) / now.spread);
    const from = grip.from + ((grip.x - left) * grip.length - (now.x - left) * length) / width;
    this.view.show(from, from + length);
  }

  #tap(event) {
    const row = this.#rows.get(event.target);
    if (!row) return;
    const spot = spotOf(event, this.view, fingerReach);
    if (row.click) return row.click(spot);
    this.tooltip.mark(spot.x, spot.x);
    this.tooltip.show(row.describe?.(spot), event);
  }
}
