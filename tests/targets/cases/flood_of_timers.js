// Thousands of timers are due at once, and each runs a promise of its own.
// finding: callback_flood
// details: sample
// expect: /finding/culprit/function = "expire"
// expect: /finding/phase = "timers"
const { onceRunning, spin } = require('../common');

function expire() {
  Promise.resolve().then(() => {});
  spin(0.2);
}

onceRunning(() => {
  for (let i = 0; i < 2000; i++) setTimeout(expire, 20);
  spin(25);
});
