// Usage: loopscope record --backend ptrace -o /dev/null -- node stop_length.js
// Measures, from inside, how long each stop for a stack lasts. Exits with 1 if the median is over 200 µs.
const fs = require('node:fs');

const depth = 20;
const seconds = 2;
const targetUs = 200;
const shortestPauseUs = 10;

const status = fs.openSync('/proc/thread-self/status');
const buffer = Buffer.alloc(8192);

function voluntarySwitches() {
  const text = buffer.toString('latin1', 0, fs.readSync(status, buffer, 0, buffer.length, 0));
  return Number(/^voluntary_ctxt_switches:\s*(\d+)/m.exec(text)[1]);
}

// Interrupts and the hypervisor pause a thread too, but only a stop is a voluntary switch.
function stopsBelow(frames) {
  if (frames > 0) return stopsBelow(frames - 1).slice();
  const stops = [];
  let switches = voluntarySwitches();
  for (let last = performance.now(), end = last + seconds * 1000; last < end; ) {
    const now = performance.now();
    const pauseUs = (now - last) * 1000;
    last = now;
    if (pauseUs < shortestPauseUs) continue;
    const before = switches;
    switches = voluntarySwitches();
    if (switches !== before) stops.push(pauseUs);
    last = performance.now();
  }
  return stops;
}

setTimeout(() => {
  const before = voluntarySwitches();
  const stops = stopsBelow(depth).sort((a, b) => a - b);
  const all = voluntarySwitches() - before;
  const at = (share) => Math.round(stops[Math.floor(stops.length * share)]);
  console.log(`${stops.length} of ${all} stops timed: median ${at(0.5)} µs, 90th percentile ${at(0.9)} µs`);
  process.exitCode = at(0.5) <= targetUs ? 0 : 1;
}, 200);
