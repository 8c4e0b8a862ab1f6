// Each tick settles a promise, and each promise queues a tick.
// finding: nexttick_starvation
// details: sample
// expect: /finding/culprit/function = "fromTick"
const { deadline, onceRunning, spin } = require('../common');

function fromTick(passed) {
  spin(0.05);
  if (!passed()) Promise.resolve().then(() => process.nextTick(fromTick, passed));
}

onceRunning(() => fromTick(deadline(400)));
