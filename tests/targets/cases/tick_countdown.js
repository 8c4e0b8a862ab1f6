// A tick that queues the next, started from an immediate.
// finding: nexttick_starvation
// details: sample callbacks
// expect: /finding/phase = "check"
// expect: /finding/thread = "main"
// expect: /finding/ongoing = false
// expect: /finding/duration_ms in 340..600
// expect: /finding/culprit/function = "retryUntil"
const { deadline, onceRunning } = require('../common');

function retryUntil(passed) {
  if (passed()) setTimeout(() => {}, 50);
  else process.nextTick(retryUntil, passed);
}

onceRunning(() => setImmediate(retryUntil, deadline(400)));
