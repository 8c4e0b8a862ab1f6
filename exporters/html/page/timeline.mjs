import { Brush } from './brush.mjs';
import { byId, element, group, legend, onKeys } from './dom.mjs';
import { glossed, queueNames } from './glossary.mjs';
import { isSampled, stackFindings, unpackLanes } from './lanes.mjs';
import { exploreWithMouse, panWithPointer } from './pointer.mjs';
import { axisRow, busyRow, findingColour, findingsRow, peaksRow, phaseColours, seriesColours } from './rows.mjs';
import { sampledRow, spansRow, wholeRow } from './rows.mjs';
import { Tooltip } from './tooltip.mjs';
import { Touch } from './touch.mjs';
import { counted, durationText, timeText } from './words.mjs';

const openLanes = 3;
const findingLevels = 4;
const headingGap = 8; // pixels

/** `names` pairs each series with what to call it. Those with nothing to show get no layer. */
function layersOf(lane, names, measure = 'peaks') {
  const layers = names.map(([key, name], index) =>
    ({ key, name, bins: lane[measure].get(key), colour: seriesColours[index % seriesColours.length] }));
  return layers.filter(({ bins }) => bins?.cells.some((cell) => cell > 0));
}

function loopRows(lane, timeline, view) {
  const phaseName = (phase) => (phase === 'estimated' ? 'any phase (sampled)' : glossed('phase', phase));
  const phases = layersOf(lane, [...phaseColours.keys()].map((phase) => [phase, phaseName(phase)]), 'shares');
  const delays = layersOf(lane, [['delay', 'wait of a new event'], ['timer delay (ms)', 'lateness of timers']]);
  const queues = layersOf(lane, queueNames.map((name) => [name, glossed('queue', name)]));
  const inMilliseconds = { hasLegend: true, text: (ms) => durationText(ms * 1e6), limit: timeline.stall / 1e6, least: 1e-3 };
  const isEstimate = (from, to) => isSampled(lane, from, to);
  return [
    lane.shares.has('sampled') && sampledRow(lane, view),
    busyRow(lane, phases.map((layer) => ({ ...layer, colour: phaseColours.get(layer.key) }))),
    lane.spans.length > 0 && spansRow('slices', lane.spans),
    delays.length > 0 && peaksRow('delay', delays, { ...inMilliseconds, isEstimate }),
    queues.length > 0 && peaksRow('queue depths', queues, { hasLegend: true }),
  ];
}

function rowsOf(lane, timeline, view) {
  if (lane.type === 'loop') return loopRows(lane, timeline, view).filter(Boolean);
  if (lane.type === 'thread') return [spansRow(lane.title, lane.spans, timeline.longestLeftOut > 0 && lane.shares.get('jobs'))];
  return [
    peaksRow('jobs waiting', layersOf(lane, [['queued', 'jobs']])),
    peaksRow('threads busy', layersOf(lane, [['busy', 'threads']]), { limit: lane.size || undefined, least: lane.size || 1 }),
  ];
}

function currentTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ['card', 'text', 'faint', 'line', 'well', 'accent', 'bad', 'warning'];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

/** The grid, the lane's findings and the moments at which events were lost. */
function drawBackground(brush, findings, losses) {
  brush.fill(brush.theme.well, 0, 0, brush.width, brush.height, 0.6);
  for (const time of brush.ticks().times) brush.fill(brush.theme.line, Math.round(brush.xOf(time)), 0, 1, brush.height);
  for (const finding of findings) {
    const extent = brush.extentOf(finding);
    // An overload may last the whole run, and the stalls within it must still show.
    const opacity = finding.isOverload ? 0.05 : 0.1;
    if (extent) brush.fill(findingColour(finding, brush.theme), extent[0], 0, extent[1], brush.height, opacity);
  }
  for (const time of losses) brush.fill(brush.theme.warning, brush.xOf(time), 0, 1, brush.height);
}

function describeResolution({ binWidth, longestLeftOut, lanesLeftOut, losses }) {
  return [
    `Charts have a figure for every ${durationText(binWidth)}.`,
    longestLeftOut > 0 && `Slices of ${durationText(longestLeftOut)} or less are left out.`,
    lanesLeftOut > 0 && `No room for ${counted(lanesLeftOut, 'more lane')}.`,
    (longestLeftOut > 0 || lanesLeftOut > 0) && 'To see more, export a part with --from and --to, or use --format perfetto.',
    losses.length > 0 && 'Amber lines mark lost events.',
  ].filter(Boolean).join(' ');
}

const isAbout = (finding, lane) => finding.pid === lane.pid && (finding.isPool ? lane.type !== 'loop' : finding.tid === lane.tid);

export class Timeline {
  #painters = [];
  /** The element of each loop and pool, by its lane. */
  #groups = new Map();
  #isDrawPending = false;
  #tooltip;
  #touch;

  /** `findings` are in order of start. */
  constructor(data, findings, view, clock) {
    Object.assign(this, { data, findings, view, clock });
    this.#tooltip = new Tooltip(view, clock);
    const ruler = byId('ruler-rows');
    const whole = this.#addRow(ruler, wholeRow(view, findings, data.losses));
    this.#touch = new Touch(byId('timeline'), whole, view, this.#tooltip);
    this.#addRow(ruler, axisRow());
    if (findings.length > 0)
      this.#addRow(ruler, findingsRow(view, stackFindings(findings, findingLevels), (finding) => this.visit(finding)));
    this.#addLanes(unpackLanes(data));
    byId('resolution').textContent = describeResolution(data);
    this.#listen();
    this.draw();
  }

  #addLanes(lanes) {
    let parent;
    for (const lane of lanes) {
      if (lane.type !== 'thread') {
        parent = group(lane.title, lane.subtitle, { open: this.#groups.size < openLanes, ontoggle: () => this.draw() });
        this.#groups.set(lane, parent);
      }
      const findings = this.findings.filter((finding) => isAbout(finding, lane));
      for (const row of rowsOf(lane, this.data, this.view)) this.#addRow(parent, row, findings);
    }
    byId('timeline').append(...this.#groups.values());
    byId('sampled').hidden = !lanes.some(({ shares }) => shares.has('sampled'));
  }

  /** Returns its canvas. */
  #addRow(parent, row, findings) {
    const canvas = element('canvas', { role: 'img', ariaLabel: row.label || 'time', style: { height: `${row.height}px` } });
    const scale = element('small');
    const className = row.showsWhole ? 'row whole' : row.label ? 'row' : 'row axis';
    parent.append(element('div', { className }, element('span', {}, row.label, scale), canvas));
    if (row.legend) parent.append(legend(row.legend));
    if (row.showsWhole) {
      panWithPointer(canvas, this.view);
    } else {
      exploreWithMouse(canvas, row, this.view, this.#tooltip);
      this.#touch.addRow(canvas, row);
    }

    this.#painters.push((theme) => {
      const size = { width: canvas.clientWidth, height: row.height };
      if (parent.open === false || size.width === 0) return;
      canvas.width = Math.round(size.width * devicePixelRatio);
      canvas.height = Math.round(size.height * devicePixelRatio);
      const context = Object.assign(canvas.getContext('2d'), { font: '11px system-ui, sans-serif', textBaseline: 'middle' });
      context.scale(devicePixelRatio, devicePixelRatio);
      const brush = new Brush(context, size, row.showsWhole ? this.view.whole : this.view, theme);
      if (!row.isBare) drawBackground(brush, findings, this.data.losses);
      scale.textContent = row.draw(brush) ?? '';
    });
    return canvas;
  }

  #listen() {
    const { view } = this;
    const [zoomIn, zoomOut, showAll] = [() => view.zoom(2), () => view.zoom(0.5), () => view.showAll()];
    const [back, forward] = [() => view.pan(-0.2), () => view.pan(0.2)];
    byId('zoom-in').onclick = zoomIn;
    byId('zoom-out').onclick = zoomOut;
    byId('zoom-all').onclick = showAll;
    onKeys(byId('timeline'), {
      w: zoomIn, '+': zoomIn, '=': zoomIn, s: zoomOut, '-': zoomOut, 0: showAll, escape: showAll,
      a: back, arrowleft: back, d: forward, arrowright: forward,
      n: () => this.#visitNeighbour(1), p: () => this.#visitNeighbour(-1),
    });
    for (const change of ['range', 'finding']) view.addEventListener(change, () => this.draw());
    new ResizeObserver(() => this.draw()).observe(byId('timeline'));
  }

  #visitNeighbour(step) {
    const { findings, view } = this;
    if (findings.length > 0) this.visit(findings.at((findings.indexOf(view.finding) + step) % findings.length));
  }

  visit(finding) {
    this.view.visit(finding);
    this.reveal();
  }

  /** Takes the focus, and scrolls so that the selected finding's lane is in sight under the ruler. */
  reveal() {
    const { finding } = this.view;
    const groups = [...this.#groups];
    const [, lane] = groups.find(([each]) => finding && isAbout(finding, each)) ?? groups[0] ?? [];
    if (!lane) return byId('timeline').focus();
    lane.open = true;
    byId('timeline').focus({ preventScroll: true });
    const { top, bottom } = lane.getBoundingClientRect();
    const underRuler = top - byId('ruler').offsetHeight;
    if (underRuler >= 0 && bottom <= innerHeight) return;
    // The heading stays in sight too, if there is room.
    const heading = byId('timeline').parentNode.getBoundingClientRect().top - headingGap;
    scrollBy(0, Math.max(heading, Math.min(Math.ceil(bottom - innerHeight), underRuler)));
  }

  draw() {
    const { from, to, length } = this.view;
    byId('range').value = `${timeText(from, length / 100)} to ${timeText(to, length / 100)} (${durationText(length)})`;
    byId('range-clock').value = this.clock.rangeText(from, to);
    if (this.#isDrawPending) return;
    this.#isDrawPending = true;
    requestAnimationFrame(() => {
      this.#isDrawPending = false;
      const theme = currentTheme();
      for (const paint of this.#painters) paint(theme);
    });
  }
}
