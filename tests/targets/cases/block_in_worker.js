// A worker waits on shared memory, while one of its timers is due.
// finding: blocking_call
// details: sample
// expect: /finding/culprit/function = "waitForTurn"
// expect: /finding/culprit/line = 14
// expect: /finding/thread = "worker"
// expect: /finding/blocked/syscall = "futex"
// expect: /finding/duration_ms in 220..360
const { Worker, isMainThread } = require('node:worker_threads');
const { onceRunning } = require('../common');

function waitForTurn() {
  setTimeout(() => {}, 100);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400); // blamed
}

if (isMainThread) new Worker(__filename);
else onceRunning(waitForTurn);
