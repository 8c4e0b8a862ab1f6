// A worker waits for its tasks on shared memory. It has a server, a far timer and an unreferenced one.
// finding: none
// details: sample
// expect: /loops/1/utilization in 0..0.3
const net = require('node:net');
const { Worker, isMainThread, parentPort, receiveMessageOnPort, workerData } = require('node:worker_threads');
const { onceRunning } = require('../common');

function serveTasks() {
  for (let done = 0; done < 3; done++) {
    Atomics.wait(workerData, 0, done);
    receiveMessageOnPort(parentPort);
  }
  process.exit();
}

if (isMainThread) {
  const posted = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(__filename, { workerData: posted });
  setInterval(() => {
    worker.postMessage('task');
    Atomics.add(posted, 0, 1);
    Atomics.notify(posted, 0);
  }, 300).unref();
} else {
  setTimeout(() => {}, 60_000);
  setInterval(() => {}, 50).unref();
  net.createServer().listen(0, '127.0.0.1', () => onceRunning(serveTasks));
}
