// A synchronous child process.
// finding: blocking_call
// details: sample
// expect: /finding/culprit/function = "fetchToken"
// expect: /finding/culprit/line = 13
// expect: /finding/blocked/object has (sleep 0.3)
// expect: /finding/advice has execFileSync with execFile
// expect: /finding/time/asleep_ms in 250..600
const { execFileSync } = require('node:child_process');
const { onceRunning } = require('../common');

onceRunning(function fetchToken() {
  execFileSync('sleep', ['0.3']); // blamed
});
