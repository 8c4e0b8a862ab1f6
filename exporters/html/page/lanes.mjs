// Unpacks the timeline's data, and answers questions about it.

/** A figure for each bin of time. */
class Bins {
  constructor({ first, cells }, timeline) {
    Object.assign(this, { first, cells, timeline });
  }

  /** Calls `visit(value, overlap)` for each bin that the stretch touches. */
  visit(from, to, visit) {
    const width = this.timeline.binWidth;
    const origin = this.timeline.from + this.first * width;
    const end = Math.min(this.cells.length, Math.ceil((to - origin) / width));
    for (let index = Math.max(0, Math.floor((from - origin) / width)); index < end; index++) {
      const begin = origin + index * width;
      visit(this.cells[index], Math.min(to, begin + width) - Math.max(from, begin));
    }
  }

  peak(from, to) {
    let peak = 0;
    this.visit(from, to, (value) => (peak = Math.max(peak, value)));
    return peak;
  }

  /** Of the stretch's time. */
  share(from, to) {
    let sum = 0;
    this.visit(from, to, (value, overlap) => (sum += value * overlap));
    return sum / this.timeline.partsInABin / (to - from);
  }

  /** The runs of bins that are not zero, each with a `start` and a `length`. */
  stretches() {
    const { from, binWidth } = this.timeline;
    const stretches = [];
    this.cells.forEach((cell, index) => {
      if (cell === 0) return;
      if (!this.cells[index - 1]) stretches.push({ start: from + (this.first + index) * binWidth, length: 0 });
      stretches.at(-1).length += binWidth;
    });
    return stretches;
  }
}

/** Gives each span a `depth`: the number of earlier ones that are still open at its start. */
function nest(spans) {
  const ends = [];
  for (const span of spans) {
    while (ends.at(-1) <= span.start) ends.pop();
    span.depth = ends.push(span.start + span.length) - 1;
  }
  return spans;
}

function unpackSpans(numbers, labels) {
  const spans = [];
  for (let index = 0, start = 0; index < numbers.length; index += 4) {
    const [step, length, label, waited] = numbers.slice(index, index + 4);
    spans.push({ start: (start += step), length, waited, ...labels[label] });
  }
  return nest(spans);
}

export const isSeen = (lane, from, to) => [...lane.shares.values()].some((bins) => bins.peak(from, to) > 0);
export const isSampled = (lane, from, to) => lane.shares.get('sampled')?.peak(from, to) > 0;

/** The share of a stretch that is in the `names` series, out of the part in which the loop was seen. */
export function shareOfSeen(lane, names, from, to) {
  const sum = (keys) => keys.reduce((total, key) => total + lane.shares.get(key).share(from, to), 0);
  // "sampled" overlaps the others.
  const seen = [...lane.shares.keys()].filter((name) => name !== 'sampled');
  return sum(seen.filter((name) => names.includes(name))) / sum(seen) || 0;
}

export function unpackLanes(timeline) {
  const byName = (list) => new Map(list.map((series) => [series.name, new Bins(series, timeline)]));
  return timeline.lanes.map((lane, index) => ({
    ...lane,
    shares: byName(timeline.bins[index].shares),
    peaks: byName(timeline.bins[index].peaks),
    spans: unpackSpans(timeline.spans[index], timeline.labels),
  }));
}

/** Findings overlap without nesting, so each takes the first level that is free, or else the last. */
export function stackFindings(findings, levels) {
  const ends = Array(levels).fill(-Infinity);
  return findings.map((finding) => {
    const free = ends.findIndex((end) => end <= finding.start);
    const depth = free < 0 ? levels - 1 : free;
    ends[depth] = Math.max(ends[depth], finding.start + finding.length);
    return { start: finding.start, length: finding.length, depth, finding };
  });
}
