// Full collections of a large live heap, with the help of one other thread. More would take its CPU on two cores.
// finding: gc_pause
// node: --expose-gc --v8-pool-size=1
// expect: /finding/time/gc_ms in 100..1000
// expect: /finding/time/native_ms in 0..60
const { deadline, onceRunning } = require('../common');

const kept = Array.from({ length: 500_000 }, (_, id) => ({ id, tags: [id] }));

onceRunning(() => {
  for (const passed = deadline(400); !passed() && kept.length > 0; ) globalThis.gc();
});
