// An asynchronous spawn forks on the loop, which copies the page tables of a large process. Then it waits for the
// child to drop them, so the verdict may be of either kind.
// finding: none
// allow: long_callback blocking_call
// expect: /finding/advice has goes to fork
// expect: /finding/advice lacks asynchronous form
const { spawn } = require('node:child_process');
const { repeatOnceRunning } = require('../common');

const held = [];

// In steps, since filling it at once would be a stall of its own.
function grow() {
  for (let count = 0; count < 200; count++) held.push(Buffer.allocUnsafeSlow(65536).fill(1));
  if (held.length < 6000) setTimeout(grow, 1);
  else repeatOnceRunning(() => spawn('true', { stdio: 'ignore' }));
}

grow();
