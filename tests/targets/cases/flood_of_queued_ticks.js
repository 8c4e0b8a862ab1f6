// Node queues a tick for each of many writes. The queue is long, but nothing refills it.
// finding: callback_flood
// expect: /finding/summary has queued at once
const { Writable } = require('node:stream');
const { onceRunning, spin } = require('../common');

const sink = new Writable({ write: (chunk, encoding, done) => done() });

onceRunning(() => {
  for (let row = 0; row < 3500; row++) sink.write('row', () => spin(0.1));
});
