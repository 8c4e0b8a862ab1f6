// A pool's worker has one long task. Its sleeps for the collector's threads are no waits for the next.
// finding: long_callback
// expect: /finding/thread = "worker"
// expect: /finding/duration_ms in 250..400
const { Worker, isMainThread } = require('node:worker_threads');
const { deadline, onceRunning, spin } = require('../common');

const park = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

function longTask() {
  const kept = new Array(20_000);
  for (let at = 0, passed = deadline(300); !passed(); at++) kept[at % kept.length] = { at: [at] };
}

async function serveTasks() {
  for (const task of [() => spin(30), longTask]) {
    park(100);
    await null;
    task();
  }
}

if (isMainThread) new Worker(__filename);
else onceRunning(serveTasks);
