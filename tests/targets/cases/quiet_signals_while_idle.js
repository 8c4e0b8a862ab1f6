// libuv forgets the time of a wait that a signal interrupts. That time was waiting all the same.
// finding: none
// details: sample
// expect: /main/utilization in 0..0.2
// expect-timed: /main/phases/poll/max_ms in 0..50
const { spawn } = require('node:child_process');
const { onceRunning } = require('../common');

onceRunning(() => spawn('sleep', ['0.7']).on('exit', () => setTimeout(() => {}, 700)));
