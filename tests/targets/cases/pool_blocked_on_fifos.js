// Two opens wait for a writer and hold both threads. The size is set here, so the environment does not show it.
// finding: pool_saturation
// details: sample callbacks
// expect: /finding/pool/slow_io_limit = false
// expect: /finding/duration_ms in 200..600
// expect: /finding/pool/blocked/syscall = "openat"
// expect: /finding/advice has FIFO
// expect: /pool/size = 2
// expect: /pool/max_queue_depth = 5
// expect: /pool/saturated_ms in 250..600
// expect-timed: /pool/work/fs.open/count = 2
// expect-timed: /pool/work/fs.stat/count = 5
// expect-timed: /pool/work/fs.stat/wait/p99_ms in 330..600
// expect-timed: /pool/work/fs.stat/run/p99_ms in 0..50
process.env.UV_THREADPOOL_SIZE = '2';
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { onceRunning } = require('../common');

const fifos = ['first.fifo', 'second.fifo'];
execFileSync('mkfifo', fifos);

function queueBehindThem() {
  for (let job = 0; job < 5; job++) fs.stat(__filename, () => {});
  setTimeout(() => fifos.forEach((fifo) => fs.openSync(fifo, 'w')), 350);
}

onceRunning(() => {
  for (const fifo of fifos) fs.open(fifo, 'r', () => {});
  setTimeout(queueBehindThem, 50);
});
