// Full collections of a large live heap, with the help of one other thread. More would take its CPU on two cores.
// finding: gc_pause
// node: --expose-gc --v8-pool-size=1
// expect: /finding/time/gc_ms in 100..1000
// expect: /finding/time/native_ms in 0..60
const { deadline, onceRunning } = require('../common');

const kept = [];

// In steps, since building it at once would be a stall of its own.
function grow() {
  for (let count = 0; count < 25_000; count++) kept.push({ id: kept.length, tags: [count] });
  setTimeout(kept.length < 500_000 ? grow : collect, 5);
}

function collect() {
  for (const passed = deadline(400); !passed() && kept.length > 0; ) globalThis.gc();
}

onceRunning(grow);
