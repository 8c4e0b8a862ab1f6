// execFileSync reads the child through a loop of its own, whose iterations are not the thread's.
// finding: none
// needs: performance.nodeTiming.uvMetricsInfo
// details: callbacks
// expect: /main/iterations within 2% of /target/iterations
const { execFileSync } = require('node:child_process');
const { setTimeout: sleep } = require('node:timers/promises');
const { onceRunning, tellLoopMetricsAtExit, turnLoop } = require('../common');

tellLoopMetricsAtExit();
onceRunning(async () => {
  for (let child = 0; child < 20; child++) {
    execFileSync('head', ['-c', '500000', '/dev/zero']);
    await turnLoop(20);
  }
  // A sampler misses whatever comes between its last reading and the exit.
  await sleep(100);
});
