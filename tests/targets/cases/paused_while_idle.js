// An idle process is stopped by a signal.
// finding: cpu_starved
// details: sample
// expect: /finding/paused_by = "a stop signal"
// expect: /finding/culprit = null
// expect: /finding/summary has was paused
// expect: /finding/advice lacks asynchronous
const { spawn } = require('node:child_process');
const { onceRunning } = require('../common');

onceRunning(() => spawn('sh', ['-c', 'sleep 0.1; kill -STOP $PPID; sleep 0.5; kill -CONT $PPID; sleep 0.1']));
