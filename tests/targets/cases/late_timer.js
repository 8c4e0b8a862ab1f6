// A timer is due 10 ms into an 80 ms callback.
// finding: none
// record: --stall 1s
// expect-timed: /main/timer_delay/max_ms in 65..200
const { onceRunning, spin } = require('../common');

onceRunning(() =>
  setImmediate(() => {
    setTimeout(() => {}, 10);
    spin(80);
  }),
);
