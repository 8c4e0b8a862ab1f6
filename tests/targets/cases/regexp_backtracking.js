// A regular expression backtracks, and the advice says so.
// finding: long_callback
// expect: /finding/culprit/function = "isSlug"
// expect: /finding/culprit/line = 9
// expect: /finding/advice has regular expression
const { deadline, onceRunning } = require('../common');

function isSlug(text) {
  return /^([a-z]+)*$/.test(text); // blamed
}

onceRunning(() => {
  for (const passed = deadline(300); !passed(); ) isSlug(`${'a'.repeat(20)}!`);
});
