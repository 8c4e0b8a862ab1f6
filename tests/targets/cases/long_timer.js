// One timer callback stays on the CPU.
// finding: long_callback
// details: sample callbacks
// expect: /finding/phase = "timers"
// expect: /finding/thread = "main"
// expect: /finding/ongoing = false
// expect: /finding/duration_ms in 290..550
// expect-timed: /main/phases/timers/max_ms in 350..550
const { onceRunning, spin } = require('../common');

onceRunning(() => {
  spin(350);
  setTimeout(() => {}, 50);
});
