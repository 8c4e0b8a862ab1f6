// Node gives the prepare phase nothing to do, so it passes no probe. An addon can.
// finding: long_callback
// env: ADDON=$TARGETS/libphase_addon.so
// env: PHASE=prepare
// expect: /finding/phase = "prepare"
// expect: /finding/duration_ms in 285..400
// expect-timed: /main/phases/prepare/total_ms in 260..400
const { onceRunning } = require('../common');

onceRunning(() => {
  process.dlopen({ exports: {} }, process.env.ADDON);
  setTimeout(() => {}, 400);
});
