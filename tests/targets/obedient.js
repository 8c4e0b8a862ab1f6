// Does what each line of its stdin says, and exits when stdin ends.
const { execFileSync, spawn } = require('node:child_process');
const { pbkdf2 } = require('node:crypto');
const { stat } = require('node:fs');
const readline = require('node:readline');
const { deadline, onceRunning, say, spin, turnLoop } = require('./common');
const { isProbed } = require('./probed');

const orders = {
  echo: say,
  title: (title) => (process.title = title),
  pid: () => say(`pid ${process.pid}`),
  exit: (status) => process.exit(Number(status)),
  kill: (signal) => process.kill(process.pid, signal),
  // Never lets the loop poll again. It says "stuck" once that has lasted for longer than a stall.
  starve() {
    const stalled = deadline(300);
    const forever = () => process.nextTick(forever);
    const untilStalled = () => {
      if (!stalled()) return process.nextTick(untilStalled);
      say('stuck');
      forever();
    };
    setImmediate(untilStalled);
  },
  // It sleeps, so that its kind of finding is the same however much CPU it gets.
  stall: (ms) => setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(ms))),
  // Sleeps in a syscall, for as long as its child runs.
  block() {
    execFileSync('sh', ['-c', 'echo blocked; exec sleep 600'], { stdio: ['ignore', 'inherit', 'inherit'] });
  },
  // Gives each of the pool's four threads hours of work, and queues a file job behind them.
  hog() {
    for (let job = 0; job < 4; job++) pbkdf2('a', 'b', 2 ** 31 - 1, 512, 'sha512', () => {});
    stat('.', () => {});
    say('hogged');
  },
  // Starts a copy of itself, which starves at once.
  fork() {
    const child = spawn(process.execPath, [__filename], { stdio: ['pipe', 'inherit', 'inherit'] });
    child.stdin.write('starve\n');
    say(`forked ${child.pid}`);
  },
  turn: (turns) => turnLoop(Number(turns)).then(() => say('turned')),
  // It looks seldom, and then waits for the tracer to finish attaching.
  awaitProbes: () => setTimeout(isProbed() ? () => say('probed') : orders.awaitProbes, 500),
  // Some work every few milliseconds, from now on.
  serve() {
    setInterval(function serveRequest() {
      spin(1);
    }, 10);
    say('serving');
  },
  // Starts one short child after another, from now on.
  spawn() {
    const next = () => spawn('true', { stdio: 'ignore' }).on('exit', next);
    next().on('exit', () => say('spawning'));
  },
  churn() {
    setImmediate(orders.churn);
  },
};

readline
  .createInterface({ input: process.stdin })
  .on('line', (line) => {
    const [order, argument] = line.split(' ');
    orders[order](argument);
  })
  .on('close', () => process.exit());
onceRunning(() => say('ready'));
