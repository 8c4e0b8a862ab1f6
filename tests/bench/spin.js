// Goes round its loop as fast as it can, and answers each line of stdin with its totals so far.
const readline = require('node:readline');

let turns = 0;
(function turn() {
  turns++;
  setImmediate(turn);
})();

readline
  .createInterface({ input: process.stdin })
  .on('line', () => {
    const { user, system } = process.cpuUsage();
    console.log(turns, user + system);
  })
  .on('close', () => process.exit());
