// Every thread works all the time, and no job waits for long.
// finding: none
// details: sample
// env: UV_THREADPOOL_SIZE=2
// expect: /pool/size = 2
// expect: /pool/max_queue_depth in 0..3
// expect-timed: /pool/work/crypto.pbkdf2/count within 0% of /target/jobs
const { pbkdf2 } = require('node:crypto');
const { deadline, onceRunning, tell } = require('../common');

let jobs = 0;

function hashUntil(passed) {
  if (passed()) return;
  jobs++;
  pbkdf2('secret', 'salt', 5000, 32, 'sha256', () => hashUntil(passed));
}

onceRunning(() => {
  const passed = deadline(400);
  for (let client = 0; client < 3; client++) hashUntil(passed);
});
process.on('exit', () => tell({ jobs }));
