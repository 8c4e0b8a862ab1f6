// Unpacks the profile's samples, and adds them up to a tree of calls.
import { addCallee, owners, rootCall, unpackFunctions } from './calls.mjs';
import { glossOf } from './glossary.mjs';
import { phaseColours } from './rows.mjs';

const runtimeGroup = { id: 'runtime', name: '(runtime)', owner: owners.runtime };

/** Such as "(garbage collection)". */
const isMarker = ({ owner, native, file }) => owner === owners.runtime && !native && file === '';

/** Each has a `time`, a `loop`, a `phase` if that is known, a `weight`, and a `stack` with the outermost function first. */
export function unpackSamples({ functions: table, calls, samples: numbers, phases }) {
  const functions = unpackFunctions(table);
  const stacks = new Map();
  const stackAt = (leaf) => {
    const stack = [];
    for (let place = leaf; place > 0; place -= calls[2 * place - 2]) stack.push(functions[calls[2 * place - 1]]);
    return stacks.set(leaf, stack.reverse()).get(leaf);
  };
  const samples = [];
  for (let index = 0, time = 0; index < numbers.length; index += 5) {
    const [step, loop, phase, place, weight] = numbers.slice(index, index + 5);
    time += step * 1000;
    samples.push({ time, loop, phase: phases[phase], stack: stacks.get(place) ?? stackAt(place), weight: weight * 1000 });
  }
  return samples;
}

const isRuntimeNative = ({ owner, native }) => owner === owners.runtime && native;

/**
 * Starts a stack at the program's own code, or failing that at a package's. Of the runtime's native frames it keeps
 * one, to say what the time was spent on: the last that other code called, or else the innermost.
 */
function fromOwnCode(stack) {
  const nearest = Math.min(owners.runtime, ...stack.map(({ owner }) => owner));
  const innermost = stack.at(-1);
  if (nearest === owners.runtime && innermost && isMarker(innermost)) return [innermost];
  const last = stack.findLastIndex((func) => !isRuntimeNative(func));
  const first = stack.findIndex(({ owner }) => owner === nearest);
  const kept = last < 0 ? stack.slice(-1)
    : stack.filter((func, index) => index >= first && (!isRuntimeNative(func) || index === last + 1));
  return nearest === owners.runtime ? [runtimeGroup, ...kept] : kept;
}

const phaseFunction = (name = '(phase unknown)') =>
  ({ id: name, name, gloss: glossOf('phase', name), owner: owners.runtime, colour: phaseColours.get(name) ?? phaseColours.get('outside') });

/** The calls stay the same objects as their totals change, so that a flame graph can stay zoomed to one. */
export class SampleTree {
  root = rootCall();
  #calls = [this.root];
  #leaves = new Map();

  constructor(samples, { byPhase, allFrames }) {
    const callees = new Map();
    const calleeOf = (caller, func) => {
      const known = callees.get(caller) ?? callees.set(caller, new Map()).get(caller);
      if (!known.has(func.id)) this.#calls.push(known.set(func.id, addCallee(caller, func)).get(func.id));
      return known.get(func.id);
    };
    for (const sample of samples) {
      const top = byPhase ? calleeOf(this.root, phaseFunction(sample.phase)) : this.root;
      this.#leaves.set(sample, (allFrames ? sample.stack : fromOwnCode(sample.stack)).reduce(calleeOf, top));
    }
  }

  /** `weights` maps the samples that count to how much they do. The program's own calls go to the left. */
  weigh(weights) {
    for (const call of this.#calls) call.total = 0;
    for (const [sample, weight] of weights) this.#leaves.get(sample).total += weight;
    for (const call of [...this.#calls].reverse()) {
      if (call.caller) call.caller.total += call.total;
      call.callees.sort((a, b) => a.owner - b.owner || b.total - a.total);
    }
  }

  /** Whether any call that is drawn for the sample passes the test. */
  shows(sample, test) {
    for (let call = this.#leaves.get(sample); call; call = call.caller) if (test(call)) return true;
    return false;
  }
}
