// Each job is named after the call that made it.
// finding: none
// details: callbacks
// expect: /pool/size = 4
// expect-timed: /pool/work/fs.stat/count = 7
// expect-timed: /pool/work/dns.lookup/count = 3
// expect-timed: /pool/work/crypto.pbkdf2/count = 5
// expect-timed: /pool/work/zlib/count in 2..4
const crypto = require('node:crypto');
const dns = require('node:dns');
const fs = require('node:fs');
const { promisify } = require('node:util');
const zlib = require('node:zlib');
const { onceRunning } = require('../common');

async function repeat(times, call, ...args) {
  for (let done = 0; done < times; done++) await promisify(call)(...args);
}

onceRunning(async () => {
  await repeat(7, fs.stat, __filename);
  await repeat(3, dns.lookup, 'localhost', 4);
  await repeat(5, crypto.pbkdf2, 'secret', 'salt', 1000, 32, 'sha256');
  // One or two jobs each, depending on the version of Node.
  await repeat(2, zlib.gzip, 'text');
});
