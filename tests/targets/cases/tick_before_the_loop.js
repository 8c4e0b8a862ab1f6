// Ticks from the top of the script keep the loop from ever starting.
// finding: nexttick_starvation
// expect: /finding/phase = "startup"
// expect: /finding/duration_ms in 500..2000
// expect: /finding/culprit/function = "awaitConfiguration"
const { deadline } = require('../common');

const passed = deadline(600);
(function awaitConfiguration() {
  if (!passed()) process.nextTick(awaitConfiguration);
})();
