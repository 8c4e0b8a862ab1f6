import { clamp } from './dom.mjs';

const narrowestView = 1000;

/** What is being looked at: a range of time and a finding. It sends 'range' and 'finding' as they change. */
export class View extends EventTarget {
  finding;

  constructor(from, to) {
    super();
    this.whole = { from, to: Math.max(to, from + narrowestView) };
    this.showAll();
  }

  get length() {
    return this.to - this.from;
  }

  get isWhole() {
    return this.length >= this.whole.to - this.whole.from;
  }

  allowedLength(length) {
    return clamp(length, narrowestView, this.whole.to - this.whole.from);
  }

  show(from, to) {
    const length = this.allowedLength(to - from);
    this.from = clamp(from, this.whole.from, this.whole.to - length);
    this.to = this.from + length;
    this.dispatchEvent(new Event('range'));
  }

  showAll() {
    this.show(this.whole.from, this.whole.to);
  }

  /** `anchor` stays where it is on the screen. */
  zoom(factor, anchor = this.from + this.length / 2) {
    const scale = Math.max(1 / factor, narrowestView / this.length);
    this.show(anchor - (anchor - this.from) * scale, anchor + (this.to - anchor) * scale);
  }

  pan(screens) {
    this.show(this.from + screens * this.length, this.to + screens * this.length);
  }

  select(finding) {
    this.finding = finding;
    this.dispatchEvent(new Event('finding'));
  }

  /** Selects it, and shows it with some of what came before and after. */
  visit(finding) {
    // Both change before either is announced, so that the address never holds half a step.
    this.finding = finding;
    this.show(finding.start - finding.length / 4, finding.start + finding.length * 1.25);
    this.select(finding);
  }
}
