// A worker's message handler stays on the CPU.
// finding: long_callback
// expect: /finding/thread = "worker"
// expect: /finding/phase = "poll"
// expect: /finding/duration_ms in 290..550
// expect-timed: /finding/duration_ms in 340..550
const { Worker, isMainThread, parentPort } = require('node:worker_threads');
const { onceRunning, spin } = require('../common');

if (isMainThread) {
  const worker = new Worker(__filename).once('message', () => worker.postMessage(350));
} else {
  parentPort.once('message', spin);
  onceRunning(() => parentPort.postMessage('ready'));
}
