// The kinds of row in the timeline. A row has a label and a height, and may have a legend.
// `draw(brush)` paints it and may return a word on its scale; `describe(spot)` gives the words of its tooltip.
import { columnWidth } from './brush.mjs';
import { clamp, swatch } from './dom.mjs';
import { glossOf } from './glossary.mjs';
import { isSampled, isSeen, shareOfSeen } from './lanes.mjs';
import { countText, durationText, figureText, shareText, timeText } from './words.mjs';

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
const labelGap = 8;
const lowestSliver = 0.2;

const phaseOf = ({ kind, name }) => (kind === 'phase' || kind === 'estimate' ? name.replace(' (estimated)', '') : '');

function spanColour({ kind, name }) {
  const phase = phaseOf({ kind, name });
  if (phase) return phaseColours.get(phase) ?? phaseColours.get('estimated');
  if (kind !== 'job') return kindColours[kind];
  if (!jobColours.has(name)) jobColours.set(name, seriesColours[jobColours.size % seriesColours.length]);
  return jobColours.get(name);
}

export const axisRow = () => ({
  label: '',
  height: 18,
  isBare: true,
  draw(brush) {
    const { step, times } = brush.ticks();
    let freeFrom = 0;
    for (const time of times) {
      const [x, text] = [Math.round(brush.xOf(time)), timeText(time, step)];
      const width = brush.widthOf(text);
      const left = clamp(x - width / 2, 0, brush.width - width);
      const hasRoom = left >= freeFrom;
      brush.fill(brush.theme.faint, Math.min(x, brush.width - 1), hasRoom ? 13 : 16, 1, brush.height);
      if (!hasRoom) continue;
      brush.write(text, brush.theme.faint, left, 7);
      freeFrom = left + width + labelGap;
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

/** The nearest within reach, and of those in the pointer's own pixel the longest. */
function spanAt(spans, { from, to, reach, y }) {
  const depth = Math.floor(y / levelHeight);
  const distanceOf = ({ start, length }) => Math.max(start - to, from - start - length, 0);
  const near = spans.filter((span) => span.depth === depth && distanceOf(span) <= reach);
  return near.sort((a, b) => distanceOf(a) - distanceOf(b) || b.length - a.length)[0];
}

const heightOf = (spans) => levelHeight * (1 + spans.reduce((most, span) => Math.max(most, span.depth), 0));

export const findingName = (finding) => `${finding.isSlowStart ? 'slow start' : finding.title}, ${finding.lengthText}`;

export const findingsRow = (view, bars, onClick) => ({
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
      const text = finding.blame ? `${finding.title}: ${finding.blame}` : finding.title;
      brush.write(text, isChosen ? brush.theme.card : brush.theme.text, x + 4, y + levelHeight / 2, width - 8);
    }
  },
  describe(spot) {
    const finding = spanAt(bars, spot)?.finding;
    if (!finding) return null;
    const when = finding.heldBefore === null ? `from ${durationText(finding.start)}` : 'from before tracing began';
    return { time: finding.start, lines: [findingName(finding), finding.blame, when] };
  },
  click(spot) {
    const bar = spanAt(bars, spot);
    if (bar) onClick(bar.finding);
  },
});

const busyText = (lane, from, to) =>
  figureText(shareText(shareOfSeen(lane, [...phaseColours.keys()], from, to)), isSampled(lane, from, to));

/** A loop's shares of time, one on top of the other. `layers` have a `key`, a `name`, `bins` and a `colour`. */
export const busyRow = (lane, layers) => ({
  label: layers.some(({ key }) => key !== 'estimated') ? 'busy, by phase' : 'busy',
  height: 64,
  legend: layers.map(({ name, colour }) => [name, colour]),
  draw(brush) {
    for (const { x, from, to } of brush.columns()) {
      let top = brush.height;
      for (const { bins, colour } of layers) {
        const height = bins.share(from, to) * brush.height;
        if (height > 0) brush.fill(colour, x, (top -= height), columnWidth, height);
      }
    }
    return isSeen(lane, brush.from, brush.to) ? `${busyText(lane, brush.from, brush.to)} in view` : 'not seen here';
  },
  describe({ time, from, to }) {
    if (!isSeen(lane, from, to)) return { time, lines: [`Not seen at ${timeText(time, to - from)}`] };
    const parts = layers.map((layer) => ({ ...layer, share: shareOfSeen(lane, [layer.key], from, to) })).filter(({ share }) => share > 0);
    const lines = parts.map(({ key, name, colour, share }) => [swatch(colour), `${name} ${figureText(shareText(share), key === 'estimated')}`]);
    return { time, lines: [`${busyText(lane, from, to)} busy at ${timeText(time, to - from)}`, ...lines] };
  },
});

/** The stretches in which a loop was sampled, each with the busy share of the part that is in view. */
export function sampledRow(lane, view) {
  const stretches = lane.shares.get('sampled').stretches().map((stretch) => ({ ...stretch, depth: 0 }));
  const textOf = ({ start, length }) => `${busyText(lane, Math.max(start, view.from), Math.min(start + length, view.to))} busy`;
  return {
    label: 'sampled',
    height: levelHeight,
    draw(brush) {
      for (const stretch of stretches) {
        const [x, width] = brush.extentOf(stretch) ?? [];
        if (!width) continue;
        brush.hatch(brush.theme.faint, x, width);
        const text = textOf(stretch);
        const room = brush.widthOf(text) + labelGap;
        const left = x + (width - room) / 2;
        if (left < x + labelGap) continue;
        brush.fill(brush.theme.card, left, 0, room, brush.height);
        brush.write(text, brush.theme.text, left + labelGap / 2, levelHeight / 2);
      }
    },
    describe(spot) {
      const stretch = spanAt(stretches, spot);
      return stretch && { time: spot.time, lines: [`sampled: ${textOf(stretch)} in view`, 'Samples tell how busy it was, not what ran when.'] };
    },
  };
}

/** The highest value in each column, to the scale of what is in view. `limit` is marked if it is in range. */
export const peaksRow = (label, layers, { text = countText, limit, least = 1, hasLegend, isEstimate = () => false } = {}) => ({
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
    return `peak ${figureText(text(peak), peak > 0 && isEstimate(brush.from, brush.to))}`;
  },
  describe({ time, from, to }) {
    const lines = layers.map(({ name, bins, colour }) => [swatch(colour), `${name} ${figureText(text(bins.peak(from, to)), isEstimate(from, to))}`]);
    return { time, lines: [`${label} at ${timeText(time, to - from)}`, ...lines] };
  },
});

/** Spans that are thinner than a pixel add up in it, or a loop that was mostly asleep would be drawn solid. */
function addSliver(slivers, span, x, y, width) {
  const key = `${x} ${y}`;
  const sliver = slivers.get(key) ?? slivers.set(key, { longest: span, x, y, cover: 0 }).get(key);
  sliver.cover += width;
  if (span.length > sliver.longest.length) sliver.longest = span;
}

function describeSpan(span) {
  const { name, start, length, waited } = span;
  const when = `${figureText(durationText(length), span.kind === 'estimate')} from ${timeText(start, length / 10)}`;
  const wait = waited < 0 ? '' : `waited ${durationText(waited)} for a thread`;
  return { time: start, lines: [name, glossOf('phase', phaseOf(span)), when, wait] };
}

/** `busy`, if given, shades the time of spans that were too short to keep. */
export function spansRow(label, spans, busy) {
  for (const span of spans) span.colour = spanColour(span);
  return {
    label,
    height: heightOf(spans),
    draw(brush) {
      for (const { x, from, to } of busy ? brush.columns() : [])
        brush.fill(brush.theme.faint, x, 0, columnWidth, levelHeight - 1, clamp(busy.share(from, to), 0, 1));
      const slivers = new Map();
      for (const span of spans) {
        const extent = brush.extentOf(span, 0);
        if (!extent) continue;
        const [[x, width], y] = [extent, span.depth * levelHeight];
        if (width < 1) {
          addSliver(slivers, span, Math.floor(x), y, width);
          continue;
        }
        brush.fill(span.colour, x, y, width > 4 ? width - 1 : width, levelHeight - 1);
        brush.write(span.name, textOnColour, x + 4, y + levelHeight / 2, width - 8);
      }
      for (const { longest, x, y, cover } of slivers.values()) {
        const height = clamp(cover, lowestSliver, 1) * (levelHeight - 1);
        brush.fill(longest.colour, x, y + levelHeight - 1 - height, 1, height);
      }
    },
    describe(spot) {
      const span = spanAt(spans, spot);
      return span ? describeSpan(span) : { time: spot.time, lines: [`No slice at ${timeText(spot.time, spot.to - spot.from)}`] };
    },
  };
}
