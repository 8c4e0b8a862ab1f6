// Gets stuck for good in the way that its argument names, says "stuck", and stays so.
const { pbkdf2 } = require('node:crypto');
const fs = require('node:fs');
const { Worker, isMainThread } = require('node:worker_threads');
const { onceRunning, say } = require('./common');

let rounds = 0;
// It says so once V8 has had the time to optimise it.
const sayLate = () => ++rounds === 1e6 && say('stuck');

function requeue() { sayLate(); process.nextTick(requeue); }

function readOrders() { say('stuck'); fs.readSync(0, Buffer.alloc(1)); }

function crunch() { for (;;) sayLate(); }

function heartbeat() {}

const ways = {
  ticks: () => setImmediate(requeue),
  // The first tick is all Node's own code, so none of this file's is on the stack.
  builtin_tick() {
    process.nextTick(fs.readSync, 0, Buffer.alloc(1));
    process.nextTick(heartbeat);
    say('stuck');
  },
  syscall: readOrders,
  worker: () => new Worker(__filename),
  pool() {
    for (let job = 0; job < 4; job++) pbkdf2('a', 'b', 2 ** 31 - 1, 512, 'sha512', () => {});
    fs.stat('.', () => {});
    setInterval(heartbeat, 3_600_000);
    say('stuck');
  },
};

onceRunning(isMainThread ? ways[process.argv[2]] : crunch);
