// Few ticks, each of them slow: still a queue that refills, not one long callback.
// finding: nexttick_starvation
// details: sample callbacks
// expect: /finding/phase = "timers"
// expect: /finding/duration_ms in 340..700
const { onceRunning, spin } = require('../common');

function renderPages(left) {
  spin(20);
  if (left > 1) process.nextTick(renderPages, left - 1);
}

onceRunning(() => process.nextTick(renderPages, 20));
