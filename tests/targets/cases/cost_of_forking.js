// An asynchronous spawn forks on the loop, and copies the page tables of a large process.
// finding: long_callback
// expect: /finding/advice has goes to fork
// expect: /finding/advice lacks asynchronous form
const { spawn } = require('node:child_process');
const { repeatOnceRunning } = require('../common');

const held = Array.from({ length: 8000 }, () => Buffer.allocUnsafeSlow(65536).fill(1));

repeatOnceRunning(() => spawn('true', [`${held.length}`], { stdio: 'ignore' }));
