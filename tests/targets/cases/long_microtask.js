// One slow microtask is a long callback, not starvation.
// finding: long_callback
// details: sample callbacks
// expect: /finding/phase = "check"
// expect: /finding/duration_ms in 290..550
const { onceRunning, spin } = require('../common');

onceRunning(() => setImmediate(() => Promise.resolve(350).then(spin)));
