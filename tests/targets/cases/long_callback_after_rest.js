// A loop that has been idle for long is no longer read. Its stall still counts from when it woke.
// finding: long_callback
// details: sample
// expect: /said/stack has wakeUp
// expect: /finding/duration_ms in 285..330
// expect: /main/phases/poll_wait/total_ms in 2800..3000
const { onceRunning, spin } = require('../common');

onceRunning(() =>
  setTimeout(function wakeUp() {
    spin(300);
    setTimeout(() => {}, 100);
  }, 2700),
);
