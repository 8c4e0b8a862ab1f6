// Keeps the view in the address, as "#finding=3&from=1.925&to=2.375" in seconds, and so in the browser's history.

const wheelPauseMs = 600;
// Browsers refuse a page that rewrites its address several times a second for long.
const settleMs = 150;

export class Address {
  #isNewGesture = true;
  #isRestoring = false;
  #lastWheel = -Infinity;
  #timer;

  /** The first of `findings` is selected unless the address names another. */
  constructor(view, findings) {
    Object.assign(this, { view, findings });
    this.#restore();
    addEventListener('popstate', () => this.#restore());
    for (const change of ['range', 'finding']) view.addEventListener(change, () => this.#record());
    this.#watchGestures();
  }

  /** Whether the reader came by a link to some view. After a reload, the browser scrolls to where they were. */
  get isLink() {
    return this.#fragment() !== '' && performance.getEntriesByType('navigation')[0]?.type === 'navigate';
  }

  /** A drag, a pinch, a held key or a spin of the wheel is one gesture, however often it changes the view. */
  #watchGestures() {
    const beginsWith = (type, test) => addEventListener(type, (event) => {
      if (test(event)) this.#beginGesture();
    }, { capture: true, passive: true });
    beginsWith('pointerdown', (event) => event.isPrimary);
    beginsWith('click', () => true);
    beginsWith('keydown', (event) => !event.repeat);
    addEventListener('wheel', ({ timeStamp }) => {
      if (timeStamp - this.#lastWheel > wheelPauseMs) this.#beginGesture();
      this.#lastWheel = timeStamp;
    }, { capture: true, passive: true });
  }

  #beginGesture() {
    if (this.#timer) this.#write('replaceState');
    this.#isNewGesture = true;
    this.#lastWheel = -Infinity;
  }

  #fragment() {
    const { view } = this;
    const seconds = (time) => Math.round(time) / 1e9;
    if (view.isWhole && view.finding === this.findings[0]) return '';
    const fields = [view.finding && `finding=${view.finding.id}`, !view.isWhole && `from=${seconds(view.from)}&to=${seconds(view.to)}`];
    return `#${fields.filter(Boolean).join('&')}`;
  }

  /** A gesture's first change makes an entry in the history, and its later ones amend that. */
  #record() {
    if (this.#isRestoring) return;
    this.#cancelWrite();
    if (this.#fragment() === location.hash) return;
    if (this.#isNewGesture) this.#write('pushState');
    else this.#timer = setTimeout(() => this.#write('replaceState'), settleMs);
    this.#isNewGesture = false;
  }

  #cancelWrite() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #write(method) {
    this.#cancelWrite();
    try {
      history[method](null, '', location.href.split('#')[0] + this.#fragment());
    } catch {
      // A preview in a sandboxed frame may have no history to write to.
    }
  }

  /** What makes no sense for this recording is ignored. */
  #restore() {
    const { view, findings } = this;
    const fields = new URLSearchParams(location.hash.slice(1));
    const [from, to] = ['from', 'to'].map((name) => Math.round(parseFloat(fields.get(name)) * 1e9));
    const isRange = Number.isFinite(to - from) && from < to && from < view.whole.to && to > view.whole.from;
    this.#cancelWrite();
    this.#isRestoring = true;
    if (findings.length > 0) view.select(findings.find(({ id }) => String(id) === fields.get('finding')) ?? findings[0]);
    if (isRange) view.show(from, to);
    else view.showAll();
    this.#isRestoring = false;
    this.#beginGesture();
  }
}
