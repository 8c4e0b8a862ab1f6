// A process that has been idle for long is stopped by a signal, and runs none of its own code meanwhile.
// finding: cpu_starved
// details: sample
// expect: /finding/paused_by = "a stop signal"
// expect: /finding/duration_ms in 390..540
const { spawn } = require('node:child_process');
const { onceRunning } = require('../common');

onceRunning(() => spawn('sh', ['-c', 'sleep 2.7; kill -STOP $PPID; sleep 0.5; kill -CONT $PPID; sleep 0.1']));
