// A function that V8 has optimised, and inlined into its caller, is still the one named.
// finding: long_callback
// expect: /finding/culprit/function = "checksum"
// expect: /finding/culprit/line in 7..11
const { deadline, onceRunning } = require('../common');

function checksum(seed) {
  let sum = seed;
  for (let step = 0; step < 20_000; step++) sum = (sum * 31 + step) | 0;
  return sum;
}

function verifyUntil(passed) {
  let sum = 0;
  while (!passed()) sum = checksum(sum);
  return sum;
}

onceRunning(() => {
  verifyUntil(deadline(400));
  setTimeout(() => {}, 50);
});
