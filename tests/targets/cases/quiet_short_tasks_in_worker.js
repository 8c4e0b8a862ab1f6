// A pool's worker goes from one short task to the next. Few of its waits are long enough to be seen.
// finding: none
// details: sample
const { Worker, isMainThread } = require('node:worker_threads');
const { deadline, onceRunning, spin } = require('../common');

const park = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

async function serveTasks() {
  park(100);
  for (const passed = deadline(700); !passed(); park(0.2)) spin(await 15);
}

if (isMainThread) new Worker(__filename);
else onceRunning(serveTasks);
