// A synchronous read of a file that is slow to answer.
// finding: blocking_call
// expect: /finding/culprit/function = "loadConfig"
// expect: /finding/culprit/line = 16
// expect: /finding/blocked/syscall = "read"
// expect: /finding/blocked/object has slow.fifo
const { execFileSync, spawn } = require('node:child_process');
const fs = require('node:fs');
const { onceRunning } = require('../common');

execFileSync('mkfifo', ['slow.fifo']);
const fd = fs.openSync('slow.fifo', 'r+');

onceRunning(function loadConfig() {
  spawn('sh', ['-c', 'sleep 0.3; echo >slow.fifo'], { stdio: 'ignore' });
  fs.readSync(fd, Buffer.alloc(1)); // blamed
});
