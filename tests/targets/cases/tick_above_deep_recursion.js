// The tick that starves the loop lies 3,000 frames from where the time goes.
// finding: nexttick_starvation
// details: sample
// expect: /finding/culprit/function = "drain"
// expect: /said/stack has descend (recursive) < (frames left out) < descend (recursive) < drain
const { deadline, onceRunning, spin } = require('../common');

function descend(depth) {
  if (depth === 0) spin(2);
  return depth === 0 ? 0 : descend(depth - 1) + 1;
}

function drain(passed) {
  descend(3000);
  if (!passed()) process.nextTick(drain, passed);
}

onceRunning(() => drain(deadline(400)));
