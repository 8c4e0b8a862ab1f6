// Plants the fault that each line of stdin names. The plants are long, since the guest is emulated.
const { pbkdf2 } = require('node:crypto');
const { Worker, isMainThread } = require('node:worker_threads');
const { deadline, onceRunning, say } = require('../targets/common');

const plantMs = 4000;
const done = () => setTimeout(say, 500, 'done');

function retryUntil(passed, then) {
  if (passed()) then();
  else process.nextTick(retryUntil, passed, then);
}

// The sum stays a small integer, since garbage would let the collector's threads use up the quota.
function crunch(passed) {
  let sum = 0;
  while (!passed()) for (let step = 0; step < 1e4; step++) sum = (sum + step) & 0xffff;
  return sum;
}

function hashUntil(passed, then) {
  pbkdf2('secret', 'salt', 1000, 32, 'sha256', () => (passed() ? then() : hashUntil(passed, then)));
}

const plants = {
  ticks: () => setImmediate(retryUntil, deadline(plantMs), done),
  callback: () => setTimeout(() => done(crunch(deadline(plantMs)))),
  worker: () => new Worker(__filename).on('exit', done),
  pool: () => hashUntil(deadline(500), done),
};

if (isMainThread) {
  process.stdin.on('data', (line) => plants[String(line).trim()]());
  onceRunning(() => say('ready'));
} else {
  onceRunning(() => retryUntil(deadline(plantMs), () => setTimeout(() => {}, 500)));
}
