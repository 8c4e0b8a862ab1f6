// A worker waits on shared memory, while a client waits for its server.
// finding: blocking_call
// expect: /finding/thread = "worker"
// expect: /finding/duration_ms in 200..450
const net = require('node:net');
const { Worker, isMainThread, parentPort } = require('node:worker_threads');
const { onceRunning } = require('../common');

function waitForTurn(server) {
  parentPort.postMessage(server.address().port);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
}

if (isMainThread) {
  new Worker(__filename).on('message', (port) => setTimeout(() => net.connect(port, '127.0.0.1').end(), 250));
} else {
  const server = net.createServer((peer) => server.close() && peer.end());
  server.listen(0, '127.0.0.1', () => onceRunning(() => waitForTurn(server)));
}
