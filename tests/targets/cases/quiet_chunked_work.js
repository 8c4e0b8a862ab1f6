// Always on the CPU and never asleep, but the loop polls between chunks.
// finding: none
// details: sample callbacks
// expect-timed: /main/phases/check/total_ms in 450..900
const { onceRunning, spin } = require('../common');

function indexChunks(left) {
  spin(10);
  if (left > 1) setImmediate(indexChunks, left - 1);
}

onceRunning(() => setImmediate(indexChunks, 45));
