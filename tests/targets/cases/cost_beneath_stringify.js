// The user's own code is slow, and merely runs beneath JSON.stringify.
// finding: long_callback
// expect: /finding/advice lacks JSON
const { onceRunning, spin } = require('../common');

onceRunning(() => JSON.stringify({ toJSON: () => spin(300) }));
