// process.exit() waits for the job that the pool is running.
// finding: blocking_call
// expect: /finding/advice has exiting
const { execSync } = require('node:child_process');
const fs = require('node:fs');
const { onceRunning } = require('../common');

execSync('mkfifo fifo; (sleep 1; : >fifo) >/dev/null 2>&1 &');
fs.open('fifo', 'r', () => {});
onceRunning(() => process.exit());
