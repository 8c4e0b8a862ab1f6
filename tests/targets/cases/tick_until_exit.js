// The process exits in the middle of its stall.
// finding: nexttick_starvation
// details: sample
// expect: /finding/ongoing = true
// expect: /finding/duration_ms in 340..700
const { deadline, onceRunning } = require('../common');

function giveUpWhen(passed) {
  // An orderly exit would poll once more, and so end the stall.
  if (passed()) process.reallyExit(0);
  process.nextTick(giveUpWhen, passed);
}

onceRunning(() => giveUpWhen(deadline(400)));
