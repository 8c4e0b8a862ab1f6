// Ticks are queued all through the stall, but none of them runs until it is over.
// finding: long_callback
// details: sample callbacks
// expect: /finding/duration_ms in 290..600
// expect: /main/queues/next_tick/max in 100..350
const { deadline, onceRunning, spin } = require('../common');

function announceEveryRow() {
  const passed = deadline(350);
  while (!passed()) {
    spin(1);
    process.nextTick(() => {});
  }
}

onceRunning(() => process.nextTick(announceEveryRow));
