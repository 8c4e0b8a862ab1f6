// One line fills the pool, and another waits behind it.
// finding: pool_saturation
// expect-timed: /finding/culprit/function = "hashAll"
// expect-timed: /finding/culprit/line = 13
// expect-timed: /finding/pool/running/0/submitted_by/function = "hashAll"
// expect: /finding/pool/waiting/1/kind = "fs.stat"
// expect-timed: /finding/pool/waiting/1/submitted_by/function = "checkDisk"
const crypto = require('node:crypto');
const fs = require('node:fs');
const { onceRunning } = require('../common');

function hashAll() {
  for (let i = 0; i < 12; i++) crypto.pbkdf2('a', 'b', 150_000, 64, 'sha512', () => {}); // blamed
}

function checkDisk() {
  fs.stat(__filename, () => {});
}

onceRunning(() => {
  hashAll();
  checkDisk();
});
