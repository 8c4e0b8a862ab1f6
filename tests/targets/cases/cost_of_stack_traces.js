// An error with its stack for each row.
// finding: long_callback
// expect: /finding/culprit/function = "wrapError"
// expect: /finding/advice has stack traces
const { repeatOnceRunning } = require('../common');

repeatOnceRunning(function wrapError() {
  return new Error('no such row').stack;
});
