// Does what each line of its stdin says, and exits when stdin ends.
const readline = require('node:readline');
const { deadline, onceRunning, say } = require('./common');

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
