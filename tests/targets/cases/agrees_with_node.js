// Iterations and waiting time match Node's own counters, and the recording begins before the loop does.
// finding: none
// needs: performance.nodeTiming.uvMetricsInfo
// details: callbacks
// expect: /main/iterations within 2% of /target/iterations
// expect: /main/phases/poll_wait/total_ms within 2% of /target/idle_ms
// expect-timed: /main/phases/startup/count = 1
const { setTimeout: sleep } = require('node:timers/promises');
const { onceRunning, tellLoopMetricsAtExit, turnLoop } = require('../common');

tellLoopMetricsAtExit();
onceRunning(async () => {
  for (let round = 0; round < 20; round++) {
    await turnLoop(20);
    // Node counts a preemption next to the syscall as idle too, so 2% of the total must have room for one.
    await sleep(75);
  }
});
