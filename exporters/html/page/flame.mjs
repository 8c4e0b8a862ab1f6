// Draws a tree of calls, with callers above their callees.
import { selfOf } from './calls.mjs';
import { element, onKeys } from './dom.mjs';
import { shareText } from './words.mjs';

export const ownerColours = [['your code', 'var(--user)'], ['dependency', 'var(--dependency)'], ['runtime', 'var(--runtime)']];
const callHeight = 20;
const thinnestCall = 0.002;

export class FlameGraph {
  #buttons = new Map();
  #canvas = element('div');
  #detail = element('p', { className: 'hint call-detail', ariaLive: 'polite' });

  /** `classOf(call)` names a class for the calls that should stand out. */
  constructor({ weightText, hasSelf = true, classOf }) {
    Object.assign(this, { weightText, hasSelf, classOf });
    const move = (pick) => () => this.#focus(pick(this.current));
    onKeys(this.#canvas, {
      arrowup: move((call) => call.caller),
      arrowdown: move((call) => call.callees.find((callee) => this.#buttons.has(callee))),
      arrowleft: move((call) => this.#beside(call, -1)),
      arrowright: move((call) => this.#beside(call, 1)),
      escape: () => this.zoomTo(this.root),
    });
  }

  nodes(title) {
    return [
      element('div', { className: 'flame', role: 'group', ariaLabel: title }, this.#canvas),
      this.#detail,
      element('p', { className: 'hint for-mouse' }, 'A click or Enter zooms to a call, the arrows move, and Escape shows all.'),
      element('p', { className: 'hint for-touch' }, 'Tap a call to zoom to it, and the top row to show all.'),
    ];
  }

  /** The same tree with new totals stays zoomed, if that call still has any. It starts at the first call that `isStart`. */
  show(root, isStart = () => false) {
    const top = root === this.root && this.top.total > 0 ? this.top : root;
    this.root = root;
    this.#render(top);
    this.#makeCurrent([...this.#buttons.keys()].find(isStart) ?? top);
  }

  zoomTo(call) {
    this.#render(call);
    this.#focus(call);
  }

  #render(top) {
    this.top = top;
    this.#buttons.clear();
    const above = [];
    for (let call = top.caller; call; call = call.caller) above.unshift(call);
    above.forEach((call, depth) => this.#add(Object.assign(call, { depth, left: 0 }), top.total).classList.add('above'));
    const calls = [Object.assign(top, { depth: above.length, left: 0 })];
    for (const call of calls) {
      this.#add(call, call.total);
      let { left } = call;
      for (const callee of call.callees) {
        if (callee.total > top.total * thinnestCall) calls.push(Object.assign(callee, { depth: call.depth + 1, left }));
        left += callee.total;
      }
    }
    this.#canvas.style.height = `${(calls.at(-1).depth + 1) * callHeight}px`;
    this.#canvas.replaceChildren(...this.#buttons.values());
  }

  #add(call, width) {
    const percent = (weight) => `${(100 * weight) / Math.max(this.top.total, 1)}%`;
    const button = element('button', {
      type: 'button', className: `call ${call.colour ? 'coloured' : ''} ${this.classOf(call)}`, title: call.name, tabIndex: -1,
      style: { left: percent(call.left), width: percent(width), top: `${call.depth * callHeight}px` },
      onclick: () => this.zoomTo(call),
      // A call that is drawn under a resting pointer gets an enter event too, which would overrule the keyboard.
      onpointermove: () => this.#describe(call),
    }, call.name, element('span', { className: 'faint' }, `  ${call.line ? `${call.file.split('/').at(-1)}:${call.line}` : call.gloss ?? ''}`));
    button.style.setProperty('--fill', call.colour ?? ownerColours[call.owner][1]);
    this.#buttons.set(call, button);
    return button;
  }

  #beside(call, step) {
    const level = [...this.#buttons.keys()].filter(({ depth }) => depth === call.depth);
    return level[level.indexOf(call) + step];
  }

  #focus(call) {
    if (!call) return;
    this.#makeCurrent(call);
    this.#buttons.get(call).focus();
  }

  /** The graph is one stop for the Tab key. */
  #makeCurrent(call) {
    for (const [each, button] of this.#buttons) button.tabIndex = each === call ? 0 : -1;
    this.current = call;
    this.#describe(call);
  }

  #describe(call) {
    const place = call.file ? ` ${call.line ? `at ${call.file}:${call.line}` : `in ${call.file}`}` : '';
    const share = shareText(call.total / Math.max(this.root.total, 1));
    const self = this.hasSelf ? `; self ${this.weightText(selfOf(call))}` : '';
    const remark = call.native ? 'native' : call.gloss;
    const figures = `${remark ? ` (${remark})` : ''}: ${this.weightText(call.total)}, ${share}${self}`;
    this.#detail.replaceChildren(element('code', {}, call.name + place), figures);
  }
}
