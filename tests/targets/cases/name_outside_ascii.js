// Names in Latin-1 and beyond it, after text that shifts every later position.
// finding: long_callback
// expect: /finding/culprit/function = "计算_größe"
// expect: /finding/culprit/line = 9
const { onceRunning } = require('../common');

function 计算_größe(until) {
  const label = '🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂';
  while (Date.now() < until); // blamed
  return label;
}

onceRunning(() => 计算_größe(Date.now() + 300));
