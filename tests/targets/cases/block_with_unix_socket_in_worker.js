// A worker waits on shared memory, while its own client waits for its server on a Unix socket.
// finding: blocking_call
// expect: /finding/thread = "worker"
const net = require('node:net');
const { Worker, isMainThread } = require('node:worker_threads');
const { onceRunning } = require('../common');

function waitForTurn() {
  net.connect('server.sock').end();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
}

if (isMainThread) {
  new Worker(__filename);
} else {
  const server = net.createServer((peer) => server.close() && peer.end());
  server.listen('server.sock', () => onceRunning(waitForTurn));
}
