const fs = require('node:fs');

// A function that says whether `ms` have passed since this call.
function deadline(ms) {
  const end = performance.now() + ms;
  return () => performance.now() >= end;
}

function spin(ms) {
  const passed = deadline(ms);
  while (!passed());
}

// Runs `callback` in the timers phase, after the loop has slept and so ended its start-up.
function onceRunning(callback) {
  setImmediate(() => setTimeout(callback, 30));
}

// Unlike console.log, this queues no tick, and works while the loop is stuck.
function say(line) {
  fs.writeSync(1, `${line}\n`);
}

// What a case measured itself, for its expectations to read under /target.
function tell(facts) {
  say(JSON.stringify(facts));
}

function tellLoopMetricsAtExit() {
  process.on('exit', () => {
    const { idleTime, uvMetricsInfo } = performance.nodeTiming;
    tell({ idle_ms: idleTime, iterations: uvMetricsInfo.loopCount });
  });
}

// Goes round the loop `turns` times without sleeping.
async function turnLoop(turns) {
  for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
}

module.exports = { deadline, onceRunning, say, spin, tell, tellLoopMetricsAtExit, turnLoop };
