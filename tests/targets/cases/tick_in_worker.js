// A worker starves its own loop while the main one sleeps.
// finding: nexttick_starvation
// details: sample callbacks
// expect: /finding/thread = "worker"
// expect: /finding/phase = "timers"
// expect: /finding/duration_ms in 340..600
const { Worker, isMainThread } = require('node:worker_threads');
const { deadline, onceRunning } = require('../common');

function pump(passed) {
  if (!passed()) process.nextTick(pump, passed);
}

if (isMainThread) new Worker(__filename);
else onceRunning(() => pump(deadline(400)));
