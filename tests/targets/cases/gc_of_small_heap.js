// Many short collections. The thread keeps sleeping for its helper, much as it would in a long write.
// finding: gc_pause
// node: --expose-gc --v8-pool-size=1
// expect: /finding/time/native_ms in 0..100
const { deadline, onceRunning } = require('../common');

onceRunning(() => {
  for (const passed = deadline(1000); !passed(); ) globalThis.gc();
});
