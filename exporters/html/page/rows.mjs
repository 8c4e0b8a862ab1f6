// The kinds of row in the timeline. A row has a label and a height, and may have a legend.
// `draw(brush)` paints it and may return a word on its scale; `describe(spot)` gives the lines of its tooltip.
import { clamp, swatch } from './dom.mjs';
import { countText, durationText, shareText, timeText } from './words.mjs';

// Mid tones, which stand out on both themes and take dark text.
export const phaseColours = new Map([
  ['timers', '#f0a13c'], ['pending', '#c9b458'], ['idle', '#8fc7c0'], ['prepare', '#b9a58f'], ['poll', '#5a9cf0'],
  ['check', '#58bd7d'], ['close', '#e58bc3'], ['startup', '#a99be0'], ['outside', '#9aa4b2'], ['estimated', '#7fb0c9'],
]);
export const seriesColours = ['#5a9cf0', '#f0a13c', '#58bd7d', '#e58bc3', '#a99be0', '#c9b458', '#8fc7c0'];
const kindColours = { callback: '#b7c4d9', job_callback: '#8fc7c0', drain: '#d9b8e8' };
const jobColours = new Map();
const textOnColour = '#14181f';
const levelHeight = 17;
const columnWidth = 2;

function spanColour({ kind, name }) {
  if (kind === 'phase' || kind === 'estimate') return phaseColours.get(name.split(' ')[0]) ?? phaseColours.get('estimated');
  if (kind !== 'job') return kindColours[kind];
  if (!jobColours.has(name)) jobColours.set(name, seriesColours[jobColours.size % seriesColours.length]);
  return jobColours.get(name);
}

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

  /** The left edge and the width of what shows of a span, which is never too thin to see. Null if nothing does. */
  extentOf({ start, length }, least = 1) {
    if (start > this.to || start + length < this.from) return null;
    const left = Math.max(this.xOf(start), 0);
    return [left, Math.max(Math.min(this.xOf(start + length), this.width) - left, least)];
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
    const least = ((this.to - this.from) * 110) / this.width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max([1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least), 1);
    const first = Math.ceil(this.from / step);
    const times = Array.from({ length: Math.floor(this.to / step) - first + 1 }, (_, index) => (first + index) * step);
    return { step, times };
  }
}

export const axisRow = () => ({
  label: '',
  height: 18,
  isBare: true,
  draw(brush) {
    const { step, times } = brush.ticks();
    for (const time of times) {
      const x = Math.round(brush.xOf(time));
      brush.fill(brush.theme.faint, x, 4, 1, brush.height);
      if (x < brush.width - 60) brush.write(timeText(time, step), brush.theme.faint, x + 4, 10);
    }
  },
});

export const findingColour = (finding, theme) => (finding.isSlowStart || finding.isOverload ? theme.warning : theme.bad);

/** The whole recording, with the part that is in view. */
export const wholeRow = (view, findings, losses) => ({
  label: 'whole recording',
  height: 15,
  isBare: true,
  showsWhole: true,
  draw(brush) {
    brush.fill(brush.theme.well, 0, 0, brush.width, brush.height);
    const [left, width] = brush.extentOf({ start: view.from, length: view.length }, 3);
    brush.fill(brush.theme.accent, left, 0, width, brush.height, 0.25);
    for (const finding of findings) {
      const extent = brush.extentOf(finding, 2);
      if (extent) brush.fill(findingColour(finding, brush.theme), extent[0], 5, extent[1], 5);
    }
    for (const time of losses) brush.fill(brush.theme.warning, brush.xOf(time), 0, 1, brush.height);
    for (const x of [left, left + width - 2]) brush.fill(brush.theme.accent, x, 0, 2, brush.height);
  },
});

function spanAt(spans, { from, to, y }) {
  const depth = Math.floor(y / levelHeight);
  const near = spans.filter((span) => span.depth === depth && span.start <= to && span.start + span.length >= from);
  return near.reduce((best, span) => (best?.length >= span.length ? best : span), undefined);
}

const heightOf = (spans) => levelHeight * (1 + spans.reduce((most, span) => Math.max(most, span.depth), 0));
const whenText = ({ start, length }) => `${durationText(length)} from ${timeText(start, length / 10)}`;

export const findingsRow = (view, bars) => ({
  label: 'findings',
  height: heightOf(bars),
  isBare: true,
  draw(brush) {
    for (const bar of bars) {
      const extent = brush.extentOf(bar, 3);
      if (!extent) continue;
      const { finding } = bar;
      const [[x, width], y] = [extent, bar.depth * levelHeight];
      const isChosen = finding === view.finding;
      brush.fill(findingColour(finding, brush.theme), x, y, width, levelHeight - 1, isChosen ? 1 : 0.35);
      const text = finding.blame ? `${bar.name}: ${finding.blame}` : bar.name;
      brush.write(text, isChosen ? brush.theme.card : brush.theme.text, x + 4, y + levelHeight / 2, width - 8);
    }
  },
  describe(spot) {
    const bar = spanAt(bars, spot);
    return bar && [[bar.name], [bar.finding.blame], [whenText(bar)]];
  },
  click(spot) {
    const bar = spanAt(bars, spot);
    if (bar) view.select(bar.finding);
  },
});

/** Shares of time, one on top of the other. `layers` have a `name`, `bins` and a `colour`. */
export const sharesRow = (label, layers) => ({
  label,
  height: 64,
  legend: layers.map(({ name, colour }) => [name === 'estimated' ? 'any phase (estimated)' : name, colour]),
  draw(brush) {
    for (const { x, from, to } of brush.columns()) {
      let top = brush.height;
      for (const { bins, colour } of layers) {
        const height = bins.share(from, to) * brush.height;
        if (height > 0) brush.fill(colour, x, (top -= height), columnWidth, height);
      }
    }
    const busy = layers.reduce((sum, { bins }) => sum + bins.share(brush.from, brush.to), 0);
    return `${shareText(Math.min(busy, 1))} of the view`;
  },
  describe({ from, to }) {
    const parts = layers.map((layer) => ({ ...layer, share: layer.bins.share(from, to) })).filter(({ share }) => share > 0);
    const busy = parts.reduce((sum, { share }) => sum + share, 0);
    const lines = parts.map(({ name, colour, share }) => [swatch(colour), `${name} ${shareText(share)}`]);
    return [[`${shareText(Math.min(busy, 1))} busy at ${timeText(from, to - from)}`], ...lines];
  },
});

/** The highest value in each column, to the scale of what is in view. `limit` is marked if it is in range. */
export const peaksRow = (label, layers, { text = countText, limit, least = 1, hasLegend } = {}) => ({
  label,
  height: 40,
  legend: hasLegend && layers.map(({ name, colour }) => [name, colour]),
  draw(brush) {
    const peak = Math.max(0, ...layers.map(({ bins }) => bins.peak(brush.from, brush.to)));
    const yOf = (value) => brush.height - (value / Math.max(peak, least)) * (brush.height - 2);
    for (const { bins, colour } of layers) {
      let last = brush.height;
      for (const { x, from, to } of brush.columns()) {
        const y = yOf(bins.peak(from, to));
        brush.fill(colour, x, y, columnWidth, brush.height - y, 0.25);
        if (y < brush.height) brush.fill(colour, x, y - 0.5, columnWidth, 1.5);
        if (x > 0 && y !== last) brush.fill(colour, x, Math.min(y, last), 1, Math.abs(y - last));
        last = y;
      }
    }
    for (let x = 0; limit <= peak && x < brush.width; x += 8) brush.fill(brush.theme.faint, x, yOf(limit), 4, 1);
    return `peak ${text(peak)}`;
  },
  describe: ({ from, to }) => [
    [`${label} at ${timeText(from, to - from)}`],
    ...layers.map(({ name, bins, colour }) => [swatch(colour), `${name} ${text(bins.peak(from, to))}`]),
  ],
});

/** `busy`, if given, shades the time of spans that were too short to keep. */
export function spansRow(label, spans, busy) {
  for (const span of spans) span.colour = spanColour(span);
  return {
    label,
    height: heightOf(spans),
    draw(brush) {
      for (const { x, from, to } of busy ? brush.columns() : [])
        brush.fill(brush.theme.faint, x, 0, columnWidth, levelHeight - 1, clamp(busy.share(from, to), 0, 1));
      const paintedUntil = [];
      for (const span of spans) {
        const extent = brush.extentOf(span, 0.5);
        if (!extent || extent[0] + extent[1] < paintedUntil[span.depth] + 0.25) continue;
        const [[x, width], y] = [extent, span.depth * levelHeight];
        paintedUntil[span.depth] = x + width;
        brush.fill(span.colour, x, y, width > 4 ? width - 1 : width, levelHeight - 1);
        brush.write(span.name, textOnColour, x + 4, y + levelHeight / 2, width - 8);
      }
    },
    describe(spot) {
      const span = spanAt(spans, spot);
      return span && [[span.name], [whenText(span)], [span.waited < 0 ? '' : `waited ${durationText(span.waited)} for a thread`]];
    },
  };
}
