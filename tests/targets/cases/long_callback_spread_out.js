// No one function has much of the time.
// finding: long_callback
// expect: /finding/culprit/share in 0.1..0.34
// expect: /finding/culprit/runners_up/1/share in 0.05..0.34
// expect: /finding/culprit/common_caller/function = "render"
const vm = require('node:vm');
const { onceRunning } = require('../common');

const steps = [1, 2, 3, 4, 5, 6].map((step) =>
  vm.runInThisContext(`(function step${step}(until) { while (Date.now() < until); })`, { filename: '/srv/steps.js' }),
);

onceRunning(function render() {
  for (const step of steps) step(Date.now() + 60);
});
