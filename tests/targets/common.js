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

// Calls `work` time after time in one callback, for long enough to be a stall.
function repeatOnceRunning(work) {
  onceRunning(() => {
    for (const passed = deadline(300); !passed(); ) work();
  });
}

// All of the process's threads, and its later children.
function pinToOneCpu() {
  const [, cpu] = /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'));
  require('node:child_process').execFileSync('taskset', ['-apc', cpu, `${process.pid}`]);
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

module.exports = {
  deadline, onceRunning, pinToOneCpu, repeatOnceRunning, say, spin, tell, tellLoopMetricsAtExit, turnLoop,
};
