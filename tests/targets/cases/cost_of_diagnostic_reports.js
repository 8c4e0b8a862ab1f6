// A whole diagnostic report for one of its fields.
// finding: long_callback
// expect: /finding/culprit/function = "usesGlibc"
// expect: /finding/advice has process.report
const { repeatOnceRunning } = require('../common');

repeatOnceRunning(function usesGlibc() {
  return process.report.getReport().header.glibcVersionRuntime;
});
