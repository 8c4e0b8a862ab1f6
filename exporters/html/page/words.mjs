// Times are nanoseconds throughout the page. Durations and shares are written as in the text report.

const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];
const unitOf = (time) => units.find(([size]) => time >= size * 0.9995) ?? units.at(-1);

/** A half goes to the even neighbour, as in C++. */
const rounded = (value) => (value % 2 === 0.5 ? Math.floor(value) : Math.round(value));

function longDurationText(seconds) {
  const pair = (count, size, large, small) => `${Math.floor(count / size)}${large}${String(count % size).padStart(2, '0')}${small}`;
  if (seconds < 3600) return pair(seconds, 60, 'm', 's');
  return seconds < 48 * 3600 ? pair(Math.floor(seconds / 60), 60, 'h', 'm') : pair(Math.floor(seconds / 3600), 24, 'd', 'h');
}

export function durationText(time) {
  if (time === 0) return '0';
  if (time >= 59.95e9) return longDurationText(rounded(time / 1e9));
  const [size, unit] = unitOf(time);
  const value = time / size;
  return `${value >= 99.95 || size === 1 ? Math.round(value) : value.toPrecision(3)} ${unit}`;
}

/** With enough digits to tell apart two times that are `step` apart. */
export function timeText(time, step) {
  if (time === 0) return '0';
  const [size, unit] = unitOf(Math.max(time, step));
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9));
  return `${(time / size).toFixed(decimals)} ${unit}`;
}

export const countText = (count) => count.toLocaleString('en-US');
export const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;

export function shareText(share) {
  if (share > 0 && share < 0.01) return '<1%';
  return share > 0.99 && share < 1 ? '>99%' : `${rounded(100 * share)}%`;
}

/** A bound such as "<1%" is rough already, and unreadable after a "~". */
export const figureText = (text, isEstimate) => (isEstimate && !/^[<>]/.test(text) ? `~${text}` : text);
