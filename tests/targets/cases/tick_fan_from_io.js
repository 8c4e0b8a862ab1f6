// Eight interleaved chains of ticks, started from an I/O callback, with no compiled JavaScript.
// finding: nexttick_starvation
// node: --no-opt --no-sparkplug
// expect: /finding/phase = "poll"
// expect: /finding/duration_ms in 340..600
const fs = require('node:fs');
const { deadline, onceRunning } = require('../common');

function consume(passed) {
  if (!passed()) process.nextTick(consume, passed);
}

onceRunning(() =>
  fs.stat(__filename, () => {
    const passed = deadline(400);
    for (let chain = 0; chain < 8; chain++) consume(passed);
  }),
);
