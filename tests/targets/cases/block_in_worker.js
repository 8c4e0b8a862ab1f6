// A worker waits on shared memory.
// finding: blocking_call
// details: sample
// expect: /finding/culprit/function = "waitForTurn"
// expect: /finding/culprit/line = 12
// expect: /finding/thread = "worker"
// expect: /finding/blocked/syscall = "futex"
const { Worker, isMainThread } = require('node:worker_threads');
const { onceRunning } = require('../common');

function waitForTurn() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300); // blamed
}

if (isMainThread) new Worker(__filename);
else onceRunning(waitForTurn);
