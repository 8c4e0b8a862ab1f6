// A port is emptied in one go, through thousands of short handlers.
// finding: callback_flood
// expect: /finding/culprit/function = "onProgress"
// expect: /finding/summary has message handlers
const { onceRunning, spin } = require('../common');

const { port1, port2 } = new MessageChannel();
port2.on('message', function onProgress(left) {
  spin(0.1);
  if (left === 0) port2.close();
});

onceRunning(() => {
  for (let left = 3500; left >= 0; left--) port1.postMessage(left);
});
