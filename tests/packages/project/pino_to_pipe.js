// Logs synchronously to a pipe, whose reader starts after STALL_MS.
const { execFileSync, spawn } = require('node:child_process');
const fs = require('node:fs');
const pino = require('pino');

execFileSync('mkfifo', ['log']);
const fd = fs.openSync('log', fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
const log = pino(pino.destination({ fd, sync: true }));
const lines = process.env.STALL_MS ? 1000 : 100;

function logOrders() {
  for (let order = 0; order < lines; order++) log.info({ order }, 'x'.repeat(100));
}

setTimeout(() => {
  const delay = (process.env.STALL_MS ?? 0) / 1000;
  spawn('sh', ['-c', `sleep ${delay}; exec cat`], { stdio: [fs.openSync('log'), 'ignore', 'ignore'] });
  logOrders();
  fs.closeSync(fd);
}, 200);
