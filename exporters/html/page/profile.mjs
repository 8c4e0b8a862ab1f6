// "Where the time goes": a flame graph of the samples in the timeline's view.
import { byId, element, legend } from './dom.mjs';
import { FlameGraph, ownerColours } from './flame.mjs';
import { SampleTree, unpackSamples } from './samples.mjs';
import { durationText, shareText, timeText } from './words.mjs';

function describeCoarsening({ notes, binWidth, cut }) {
  return [
    ...notes,
    binWidth > 0 && `Samples are added up over every ${durationText(binWidth)}.`,
    cut > 0 && `The lightest calls, ${durationText(cut)} in all, are drawn as (frames left out).`,
    (binWidth > 0 || cut > 0) && 'To see more, export a part with --from and --to, or use --format pprof.',
  ].filter(Boolean).join(' ');
}

export class ProfileSection {
  #query = '';
  #isDrawPending = false;
  #graph = new FlameGraph({
    weightText: durationText,
    classOf: (call) => (this.#query === '' ? '' : this.#matches(call) ? 'match' : 'no-match'),
  });

  constructor(data, view) {
    Object.assign(this, { data, view, samples: unpackSamples(data) });
    byId('profile-notes').textContent = describeCoarsening(data);
    byId('profile-card').hidden = this.samples.length === 0;
    byId('profile-graph').append(...this.#graph.nodes('Where the time goes'));
    byId('profile-key').append(legend(ownerColours));

    byId('profile-loop').append(...data.loops.map((title, value) => element('option', { value }, title)));
    byId('profile-loop').hidden = data.loops.length < 2;
    const hasPhases = this.samples.some(({ phase }) => phase);
    byId('by-phase').checked = hasPhases;
    byId('by-phase').parentNode.hidden = !hasPhases;

    byId('by-phase').onchange = byId('all-frames').onchange = () => this.#regroup();
    byId('profile-loop').onchange = byId('profile-search').oninput = () => this.#draw();
    view.addEventListener('range', () => this.#drawSoon());
    this.#regroup();
  }

  #regroup() {
    this.tree = new SampleTree(this.samples, { byPhase: byId('by-phase').checked, allFrames: byId('all-frames').checked });
    this.#draw();
  }

  #drawSoon() {
    if (this.#isDrawPending) return;
    this.#isDrawPending = true;
    requestAnimationFrame(() => {
      this.#isDrawPending = false;
      this.#draw();
    });
  }

  /** A bin of samples counts by how much of it is in view. */
  #shareInView(time) {
    const { data: { binWidth }, view: { from, to, whole } } = this;
    const [begin, end] = [Math.max(time, whole.from), Math.min(time + binWidth, whole.to)];
    if (end <= begin) return Math.min(begin, whole.to) >= from && end <= to ? 1 : 0;
    return Math.max(Math.min(end, to) - Math.max(begin, from), 0) / (end - begin);
  }

  #weights() {
    const loop = byId('profile-loop').value;
    const weights = new Map();
    for (const sample of this.samples) {
      const weight = loop === 'all' || sample.loop === Number(loop) ? Math.round(sample.weight * this.#shareInView(sample.time)) : 0;
      if (weight > 0) weights.set(sample, weight);
    }
    return weights;
  }

  #matches({ name, file }) {
    return file !== undefined && `${name} ${file}`.toLowerCase().includes(this.#query);
  }

  /** A sample counts once, however many of its frames match. */
  #describeMatches(weights) {
    const verdicts = new Map();
    const matches = (func) => verdicts.get(func.id) ?? verdicts.set(func.id, this.#matches(func)).get(func.id);
    let [found, hidden] = [0, 0];
    for (const [sample, weight] of weights) {
      if (!sample.stack.some(matches)) continue;
      found += weight;
      if (!this.tree.shows(sample, matches)) hidden += weight;
    }
    if (found === 0) return 'No match';
    const share = (weight) => shareText(weight / this.tree.root.total);
    return `Matches hold ${share(found)}, ${durationText(found)}${hidden > 0 ? ` (${share(hidden)} shows only with all frames)` : ''}`;
  }

  #draw() {
    const { from, to, length, isWhole } = this.view;
    const weights = this.#weights();
    this.tree.weigh(weights);
    this.#query = byId('profile-search').value.trim().toLowerCase();
    const stretch = isWhole ? 'in the whole run' : `from ${timeText(from, length / 100)} to ${timeText(to, length / 100)}`;
    byId('profile-range').value = `${weights.size > 0 ? `${durationText(this.tree.root.total)} sampled` : 'No samples'} ${stretch}`;
    byId('profile-matches').value = this.#query === '' ? '' : this.#describeMatches(weights);
    byId('profile-graph').hidden = weights.size === 0;
    this.#graph.show(this.tree.root);
  }
}
