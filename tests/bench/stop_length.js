// Usage: loopscope record --backend ptrace -o /dev/null -- node stop_length.js
// Measures, from inside, how long each stop for a stack lasts. Exits with 1 if the median is over 200 µs.
const fs = require('node:fs');

const depth = 20;
const seconds = 2;
const targetUs = 200;

const switches = () => Number(/^voluntary_ctxt_switches:\s*(\d+)/m.exec(fs.readFileSync('/proc/thread-self/status', 'utf8'))[1]);

// The pauses between two readings of the clock, in microseconds.
function pausesBelow(frames) {
  if (frames > 0) return pausesBelow(frames - 1).slice();
  const pauses = [];
  for (let last = performance.now(), end = last + seconds * 1000; last < end; ) {
    const now = performance.now();
    if (now - last > 0.005) pauses.push((now - last) * 1000);
    last = now;
  }
  return pauses;
}

setTimeout(() => {
  const before = switches();
  const pauses = pausesBelow(depth);
  // Each stop is a voluntary switch. Taking the longest pauses for the stops can only overstate them.
  const stops = pauses.sort((a, b) => b - a).slice(0, switches() - before);
  const at = (share) => Math.round(stops[Math.floor(stops.length * (1 - share))]);
  console.log(`${stops.length} stops: median ${at(0.5)} µs, 90th percentile ${at(0.9)} µs`);
  process.exitCode = at(0.5) <= targetUs ? 0 : 1;
}, 200);
