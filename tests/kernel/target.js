// Plants the fault that each line of stdin names. The plants are long, since the guest is emulated.
const { pbkdf2, pbkdf2Sync } = require('node:crypto');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker, isMainThread, workerData } = require('node:worker_threads');
const { deadline, onceRunning, say, turnLoop } = require('../targets/common');

const plantMs = 4000;
const done = () => setTimeout(say, 500, 'done');

function retryUntil(passed, then) {
  return passed() ? then() : process.nextTick(retryUntil, passed, then);
}

// The sum stays a small integer, since garbage would let the collector's threads use up the quota.
function crunch(passed) {
  let sum = 0;
  while (!passed()) for (let step = 0; step < 1e5; step++) sum = (sum + step) & 0xffff;
  return sum;
}

async function price() {
  await sleep(20);
  return crunch(deadline(plantMs));
}

async function serveQuote(request, response) {
  response.end(`${await price()}`);
}

function waitForLock() {
  done(Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, plantMs));
}

// How many rounds of a hash take this long on this CPU.
function roundsFor(ms) {
  let rounds = 0;
  for (const passed = deadline(ms); !passed(); rounds += 1000) pbkdf2Sync('secret', 'salt', 1000, 32, 'sha256');
  return rounds;
}

function serveMain() {
  const socketPath = `\0target-${process.pid}`;
  const rounds = roundsFor(700);
  const hash = () => new Promise((resolve) => { pbkdf2('secret', 'salt', rounds, 32, 'sha256', resolve); });
  const iterations = () => performance.nodeTiming.uvMetricsInfo.loopCount;
  let worker;
  const plants = {
    ticks: () => setImmediate(retryUntil, deadline(plantMs), done),
    callback: () => setTimeout(() => done(crunch(deadline(plantMs)))),
    request: () => http.get({ socketPath, path: '/quote/42', agent: false }, (reply) => reply.resume().on('end', done)),
    sleep: () => fs.stat('/', waitForLock),
    pool: () => Promise.all(Array.from({ length: 8 }, hash)).then(done),
    worker: () => new Worker(__filename, { workerData: plantMs }).on('exit', done),
    stuck_worker: () => { worker = new Worker(__filename, { workerData: Infinity }); },
    crunching_worker: () => new Worker(__filename, { workerData: 'crunch' }),
    end_worker: () => worker.terminate().then(done),
    async turns() {
      const before = iterations();
      await turnLoop(200);
      net.connect(socketPath).destroy();
      await sleep(100);
      say(`iterations ${iterations() - before}\ndone`);
    },
  };
  process.stdin.on('data', (line) => plants[String(line).trim()]());
  http.createServer(serveQuote).listen(socketPath, () => onceRunning(() => say('ready')));
}

if (isMainThread) {
  serveMain();
} else if (workerData === 'crunch') {
  let rounds = 0;
  onceRunning(() => crunch(() => rounds++ === 0 && say('stuck')));
} else {
  onceRunning(() => {
    say('stuck');
    retryUntil(deadline(workerData), () => setTimeout(() => {}, 500));
  });
}
