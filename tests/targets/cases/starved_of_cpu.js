// A callback of ordinary length shares its CPU with greedier processes.
// finding: cpu_starved
// expect: /finding/time/waiting_for_cpu_ms within 35% of /finding/duration_ms
const { spawn } = require('node:child_process');
const os = require('node:os');
const { onceRunning, pinToOneCpu, spin } = require('../common');

pinToOneCpu();
const hogs = [1, 2].map(() => spawn('timeout', ['5', 'sh', '-c', 'while :; do :; done'], { stdio: 'ignore' }));

onceRunning(() => {
  os.setPriority(10);
  spin(500);
  hogs.forEach((hog) => hog.kill());
  process.exit();
});
