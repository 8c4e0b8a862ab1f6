// Times are nanoseconds throughout the page.

const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];
const unitOf = (time) => units.find(([size]) => time >= size * 0.9995) ?? units.at(-1);

export function durationText(time) {
  if (time === 0) return '0';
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
export const shareText = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
