// Runs many workers and cluster children at once. When all are up, each blocks its loop once and ends.
const cluster = require('node:cluster');
const { once } = require('node:events');
const { Worker, isMainThread, parentPort } = require('node:worker_threads');

function block() {
  // With nothing due, a worker that waits is idle.
  setTimeout(() => {}, 1);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
}

async function lead(workerCount, childCount) {
  const members = [];
  while (members.length < workerCount + childCount) {
    members.push(members.length < workerCount ? new Worker(__filename) : cluster.fork());
    await once(members.at(-1), 'message');
  }
  setTimeout(() => members.forEach((member) => (member.postMessage ?? member.send).call(member, 'go')), 500);
}

if (!isMainThread) {
  parentPort.once('message', block).postMessage('up');
} else if (cluster.isWorker) {
  process.once('message', () => (block(), process.disconnect())).send('up');
} else {
  lead(Number(process.argv[2]), Number(process.argv[3]));
}
