// queueMicrotask takes async ids as nextTick does, which must not make it look like ticks.
// finding: microtask_starvation
// details: sample
// expect: /finding/phase = "check"
// expect: /finding/duration_ms in 340..600
// expect: /finding/culprit/function = "flush"
const { deadline, onceRunning } = require('../common');

onceRunning(() =>
  setImmediate(() => {
    const passed = deadline(400);
    (function flush() {
      if (!passed()) queueMicrotask(flush);
    })();
  }),
);
