// Does what each line of its stdin says, and exits when stdin ends.
const { spawn } = require('node:child_process');
const readline = require('node:readline');
const { deadline, onceRunning, say, turnLoop } = require('./common');
const { isProbed } = require('./probed');

const orders = {
  echo: say,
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
  // Starts a copy of itself, which starves at once.
  fork() {
    const child = spawn(process.execPath, [__filename], { stdio: ['pipe', 'inherit', 'inherit'] });
    child.stdin.write('starve\n');
    say(`forked ${child.pid}`);
  },
  turn: (turns) => turnLoop(Number(turns)).then(() => say('turned')),
  // It looks seldom, and then waits for the tracer to finish attaching.
  awaitProbes: () => setTimeout(isProbed() ? () => say('probed') : orders.awaitProbes, 500),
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
