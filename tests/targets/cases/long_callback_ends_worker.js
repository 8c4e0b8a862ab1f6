// A worker's last callback is long. It is over when the worker ends, and is in a worker already.
// finding: long_callback
// details: sample
// expect: /finding/ongoing = false
// expect: /finding/advice lacks to a worker
const { Worker, isMainThread } = require('node:worker_threads');
const { onceRunning, spin } = require('../common');

if (isMainThread) new Worker(__filename).on('exit', () => setTimeout(() => {}, 100));
else onceRunning(() => spin(300));
