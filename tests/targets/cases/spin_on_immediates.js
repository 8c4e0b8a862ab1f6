// A flag is polled with setImmediate, so the loop never sleeps.
// finding: busy_spin
// details: sample
// expect: /finding/spin/cause has setImmediate
// expect: /finding/ongoing = false
const { deadline, onceRunning } = require('../common');

function poll(passed) {
  if (passed()) setTimeout(() => {}, 500);
  else setImmediate(poll, passed);
}

onceRunning(() => poll(deadline(1600)));
