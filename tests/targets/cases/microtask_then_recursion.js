// Each `then` callback attaches the next.
// finding: microtask_starvation
// details: sample callbacks
// expect: /finding/phase = "timers"
// expect: /finding/thread = "main"
// expect: /finding/duration_ms in 340..600
const { deadline, onceRunning } = require('../common');

function settle(passed) {
  if (!passed()) Promise.resolve(passed).then(settle);
}

onceRunning(() => settle(deadline(400)));
