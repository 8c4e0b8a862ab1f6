// Stalls for 200 ms in every 300, where its argument says: in "main", or beside an idle main loop, in a "worker" or
// a "child". It ends with its stdin.
const { fork } = require('node:child_process');
const { Worker, isMainThread } = require('node:worker_threads');
const { onceRunning, say, spin } = require('./common');

function stall() {
  spin(200);
  setTimeout(stall, 100);
}

const places = {
  main: () => stall(say('ready')),
  worker: () => new Worker(__filename),
  child: () => fork(__filename, ['main']),
};

if (isMainThread) process.stdin.resume().on('end', () => process.exit());
onceRunning(places[isMainThread ? process.argv[2] : 'main']);
