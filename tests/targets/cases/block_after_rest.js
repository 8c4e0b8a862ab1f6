// An idle loop wakes, and goes to sleep outside its poll before it has used any CPU time to speak of.
// finding: blocking_call
// details: sample
// expect: /finding/culprit/function = "wakeUp"
// expect: /finding/duration_ms in 285..330
const { onceRunning } = require('../common');

const lock = new Int32Array(new SharedArrayBuffer(4));

onceRunning(() =>
  setTimeout(function wakeUp() {
    Atomics.wait(lock, 0, 0, 300);
    setTimeout(() => {}, 100);
  }, 2700),
);
