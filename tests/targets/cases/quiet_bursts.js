// Thousands of ticks and promises, in bursts that end.
// finding: none
// details: sample callbacks
const { deadline, onceRunning } = require('../common');

function ticks(left) {
  if (left > 0) process.nextTick(ticks, left - 1);
}

function promises(left) {
  if (left > 0) Promise.resolve(left - 1).then(promises);
}

function burst(passed) {
  ticks(2000);
  promises(2000);
  if (!passed()) setTimeout(burst, 5, passed);
}

onceRunning(() => burst(deadline(400)));
