// Plants the fault that its argument names, and holds it for good. It runs on Node 12 too.
const { pbkdf2 } = require('crypto');
const fs = require('fs');
const { Worker, isMainThread } = require('worker_threads');

function ticks() { process.nextTick(ticks); }

function promises() { Promise.resolve().then(promises); }

function crunch() {
  for (let sum = 0; ; ) sum = (sum + 1) & 0xffff;
}

function block() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

function hash() { pbkdf2('secret', 'salt', 3e5, 32, 'sha256', hash); }

const plants = {
  ticks,
  promises,
  crunch,
  block,
  pool: () => Array.from({ length: 12 }, hash),
  worker: () => new Worker(__filename),
  parked: () => new Worker(`(${block})()`, { eval: true }),
  idle: () => setInterval(() => {}, 50),
};

setImmediate(() => setTimeout(() => {
  const name = isMainThread ? process.argv[2] : 'ticks';
  if (name !== 'worker') fs.writeSync(1, 'planted\n');
  plants[name]();
}, 100));
