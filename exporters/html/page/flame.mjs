// A finding's call tree, with callers above their callees.
import { element, legend, onKeys } from './dom.mjs';
import { counted, shareText } from './words.mjs';

const owners = [['your code', 'var(--user)'], ['dependency', 'var(--dependency)'], ['runtime', 'var(--runtime)']];
const runtime = 2;
const shortestFold = 4;
const callHeight = 20;
const thinnestCall = 0.002;

/** The root comes first, and every caller before its callees. `left` and `total` are in units of weight. */
function unpackCalls(numbers, functions) {
  const root = { name: 'all', owner: runtime, depth: 0, left: 0, total: 0, inCallees: 0, callees: [] };
  const calls = [root];
  for (let index = 0; index < numbers.length; index += 3) {
    const [place, id, total] = numbers.slice(index, index + 3);
    const caller = calls[place];
    const left = caller.left + caller.inCallees;
    calls.push({ ...functions[id], id, caller, depth: caller.depth + 1, left, total, inCallees: 0, callees: [] });
    caller.callees.push(calls.at(-1));
    caller.inCallees += total;
  }
  root.total = root.inCallees;
  return calls;
}

/** How many of the outermost calls are the runtime's way to the program, and the same in every sample. */
function trunkLength(root) {
  const isPassage = (call) => call.callees.length === 1 && call.inCallees === call.total;
  let length = 0;
  for (let call = root; isPassage(call) && isPassage(call.callees[0]) && call.callees[0].owner === runtime; length++)
    [call] = call.callees;
  return length;
}

/** Joins the first `length` calls below the root to the root. */
function foldTrunk(calls, length) {
  const [root, rest] = [calls[0], calls.slice(length + 1)];
  root.callees = calls[length].callees;
  for (const call of rest) call.depth -= length;
  for (const call of root.callees) call.caller = root;
  return [root, ...rest];
}

export class FlameGraph {
  #buttons = new Map();
  #canvas = element('div');
  #detail = element('p', { className: 'hint call-detail', ariaLive: 'polite' });

  constructor(finding, functions, weightText) {
    Object.assign(this, { finding, weightText });
    const calls = unpackCalls(finding.calls, functions);
    const trunk = trunkLength(calls[0]);
    const isFolded = trunk >= shortestFold && calls.some(({ owner }) => owner !== runtime);
    this.calls = isFolded ? foldTrunk(calls, trunk) : calls;
    this.unfoldButton = element('button', { type: 'button', hidden: !isFolded }, `Show ${counted(trunk, 'runtime caller')}`);
    this.unfoldButton.onclick = () => {
      this.unfoldButton.hidden = true;
      this.calls = unpackCalls(finding.calls, functions);
      this.#zoomTo(this.calls[0]);
    };
    const move = (pick) => () => this.#focus(pick(this.current));
    onKeys(this.#canvas, {
      arrowup: move((call) => call.caller),
      arrowdown: move((call) => call.callees.find((callee) => this.#buttons.has(callee))),
      arrowleft: move((call) => this.#beside(call, -1)),
      arrowright: move((call) => this.#beside(call, 1)),
      escape: () => this.#zoomTo(this.calls[0]),
    });
    this.#render(this.calls[0]);
    const culprit = [...this.#buttons.keys()].find((call) => call.id === finding.culprit);
    this.#makeCurrent(culprit ?? this.calls[0]);
  }

  nodes(title) {
    const key = legend([...owners, ['culprit', 'var(--bad)']]);
    const help = 'A click or Enter zooms to a call, the arrows move, and Escape shows all.';
    return [
      element('div', { className: 'bar' }, element('h3', {}, title), this.unfoldButton, key),
      element('div', { className: 'flame', role: 'group', ariaLabel: title }, this.#canvas),
      this.#detail,
      element('p', { className: 'hint' }, help),
    ];
  }

  #render(top) {
    const above = new Set();
    for (let call = top.caller; call; call = call.caller) above.add(call);
    this.#buttons.clear();
    const within = new Set([top]);
    let depth = 0;
    for (const call of this.calls) {
      if (within.has(call.caller) && call.total >= top.total * thinnestCall) within.add(call);
      if (!within.has(call) && !above.has(call)) continue;
      this.#buttons.set(call, this.#button(call, above.has(call) ? call : top, above.has(call)));
      depth = Math.max(depth, call.depth);
    }
    this.#canvas.style.height = `${(depth + 1) * callHeight}px`;
    this.#canvas.replaceChildren(...this.#buttons.values());
  }

  /** `frame` is the call that takes the full width. */
  #button(call, frame, isAbove) {
    const percent = (weight) => `${(100 * weight) / Math.max(frame.total, 1)}%`;
    const button = element('button', {
      type: 'button', className: 'call', tabIndex: -1,
      style: { left: percent(call.left - frame.left), width: percent(call.total), top: `${call.depth * callHeight}px` },
      onclick: () => this.#zoomTo(call),
      // A call that is drawn under a resting pointer gets an enter event too, which would overrule the keyboard.
      onpointermove: () => this.#describe(call),
    }, call.name, element('span', { className: 'faint' }, call.line ? `  ${call.file.split('/').at(-1)}:${call.line}` : ''));
    button.style.background = owners[call.owner][1];
    button.classList.toggle('above', isAbove);
    button.classList.toggle('culprit', call.id === this.finding.culprit);
    return button;
  }

  #beside(call, step) {
    const level = [...this.#buttons.keys()].filter(({ depth }) => depth === call.depth).sort((a, b) => a.left - b.left);
    return level[level.indexOf(call) + step];
  }

  #zoomTo(call) {
    this.#render(call);
    this.#focus(call);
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
    const share = shareText(call.total / Math.max(this.calls[0].total, 1));
    const own = this.finding.isPool ? '' : `; self ${this.weightText(call.total - call.inCallees)}`;
    const figures = `${call.native ? ' (native)' : ''}: ${this.weightText(call.total)}, ${share}${own}`;
    this.#detail.replaceChildren(element('code', {}, call.name + place), figures);
  }
}
