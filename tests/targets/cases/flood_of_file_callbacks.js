// Finished file requests pile up, and are then all delivered in one poll.
// finding: callback_flood
// expect: /finding/culprit/function = "onStat"
// expect: /finding/phase = "poll"
const fs = require('node:fs');
const { onceRunning, spin } = require('../common');

function onStat() {
  spin(1);
}

onceRunning(() => {
  for (let i = 0; i < 400; i++) fs.stat(__filename, onStat);
  spin(20);
});
