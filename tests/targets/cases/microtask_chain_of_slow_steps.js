// Awaiting between slow steps does not let the loop run.
// finding: microtask_starvation
// details: sample
// expect: /finding/duration_ms in 340..700
const { onceRunning, spin } = require('../common');

onceRunning(async () => {
  for (let step = 0; step < 20; step++) {
    await null;
    spin(20);
  }
});
