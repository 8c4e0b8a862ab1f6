// Reads at the end of a file again and again, to see whether it has grown. Whether that also saturates the loop
// depends on how soon the pool answers.
// finding: none
// allow: loop_saturation busy_spin
// needs: performance.nodeTiming.uvMetricsInfo
// expect: /said/notes has by pool jobs that move no data, for follow at
const fs = require('node:fs');
const { deadline, onceRunning, spin } = require('../common');

const file = fs.openSync('/dev/null', 'r');
const buffer = Buffer.alloc(4096);

onceRunning(() => {
  const passed = deadline(2000);
  (function follow() {
    spin(0.05);
    if (!passed()) fs.read(file, buffer, follow);
  })();
});
