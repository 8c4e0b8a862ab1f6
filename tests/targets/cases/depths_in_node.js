// Known depths are planted from an I/O callback, which is itself in none of these queues.
// finding: long_callback
// details: sample callbacks
// expect: /main/queues/next_tick/max = 2500
// expect: /main/queues/microtask/max = 310
// expect: /main/queues/immediate/max = 41
// expect: /main/queues/timers/max = 37
// expect: /main/queues/active_requests/max = 23
const fs = require('node:fs');
const { onceRunning, spin } = require('../common');

function nothing() {}

function times(count, plant) {
  for (let planted = 0; planted < count; planted++) plant();
}

function plantAndHold() {
  // More than one 2,048-slot segment of the tick queue.
  times(2500, () => process.nextTick(nothing));
  times(310, () => queueMicrotask(nothing));
  times(41, () => setImmediate(nothing));
  // These come first, since each counts until its unref.
  times(5, () => setTimeout(nothing, 1).unref());
  times(37, () => setTimeout(nothing, 1));
  times(23, () => fs.stat(__filename, nothing));
  spin(250);
}

onceRunning(() => fs.stat(__filename, plantAndHold));
