// A callback with no name is told by its line.
// finding: long_callback
// expect: /finding/culprit/function = "(anonymous)"
// expect: /finding/culprit/line = 9
const { onceRunning } = require('../common');

onceRunning(() => {
  const until = Date.now() + 300;
  while (Date.now() < until); // blamed
});
