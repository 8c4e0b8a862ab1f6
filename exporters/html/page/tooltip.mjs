// What marks the spot that is pointed at: a line through every row, and a box of words.
import { byId, clamp, element } from './dom.mjs';

const edgeGap = 4;
const mouseGap = 14;
const fingerGap = 28;

export class Tooltip {
  constructor(view, clock) {
    this.clock = clock;
    // After any of these, something else is under the pointer.
    for (const change of ['range', 'finding']) view.addEventListener(change, () => this.hide());
    for (const type of ['keydown', 'pointerdown', 'scroll', 'resize']) addEventListener(type, () => this.hide(), { capture: true });
  }

  /** Marks the screen's columns between two points. */
  mark(oneX, otherX) {
    const band = byId('band');
    band.hidden = false;
    band.style.left = `${Math.min(oneX, otherX) - byId('timeline').getBoundingClientRect().left - 1}px`;
    band.style.width = `${Math.abs(oneX - otherX)}px`;
  }

  /** `words`, if there are any, have `lines` and the `time` that they are about. A line is a text or a list of nodes. */
  show(words, { clientX, clientY, pointerType }) {
    const box = byId('tooltip');
    box.hidden = !words;
    if (!words) return;
    box.replaceChildren(
      ...words.lines.map((line) => element('div', {}, ...[line].flat())),
      element('div', { className: 'faint' }, this.clock.text(words.time)));
    // Its place limits its width, so it is measured at the edge.
    box.style.left = '0';
    const { offsetWidth: width, offsetHeight: height } = box;
    const [left, top] = pointerType === 'touch'
      ? [clientX - width / 2, clientY > height + fingerGap ? clientY - height - fingerGap : clientY + fingerGap]
      : [clientX + mouseGap, clientY + mouseGap];
    box.style.left = `${clamp(left, edgeGap, document.documentElement.clientWidth - width - edgeGap)}px`;
    box.style.top = `${clamp(top, edgeGap, innerHeight - height - edgeGap)}px`;
  }

  hide() {
    byId('band').hidden = byId('tooltip').hidden = true;
  }
}
