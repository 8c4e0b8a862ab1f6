// A worker drains an async generator that never waits for anything.
// finding: microtask_starvation
// expect: /finding/thread = "worker"
// expect: /finding/duration_ms in 340..600
const { Worker, isMainThread } = require('node:worker_threads');
const { deadline, onceRunning } = require('../common');

async function* rows() {
  for (;;) yield deadline(0);
}

async function scan() {
  const passed = deadline(400);
  for await (const isReady of rows()) if (isReady() && passed()) break;
}

if (isMainThread) new Worker(__filename);
else onceRunning(scan);
