// The heap is nearly full, and the collector's own threads take the one CPU.
// finding: gc_pause
// node: --expose-gc --max-old-space-size=64 --max-semi-space-size=1 --no-detect-ineffective-gcs-near-heap-limit
// expect: /finding/heap/limit_bytes = 67108864
// expect: /finding/heap/bytes in 46000000..66000000
// expect: /finding/summary has of its limit of 64 MB
// expect: /finding/advice has Near the heap's limit
const v8 = require('node:v8');
const { deadline, onceRunning, pinToOneCpu } = require('../common');

const kept = [];

// In steps, since building it at once would be a stall of its own.
function grow() {
  for (let count = 0; count < 5000; count++) kept.push({ id: kept.length, tags: [count] });
  const old = v8.getHeapSpaceStatistics().find((space) => space.space_name === 'old_space');
  setTimeout(old.space_used_size < 44e6 ? grow : collect, 2);
}

function collect() {
  pinToOneCpu();
  for (const passed = deadline(500); !passed() && kept.length > 0; ) globalThis.gc();
}

onceRunning(grow);
