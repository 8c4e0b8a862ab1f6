// Synchronous zlib.
// finding: long_callback
// expect: /finding/culprit/function = "pack"
// expect: /finding/advice has synchronous zlib
const crypto = require('node:crypto');
const zlib = require('node:zlib');
const { repeatOnceRunning } = require('../common');

const page = crypto.randomBytes(1_000_000);

repeatOnceRunning(function pack() {
  zlib.gzipSync(page);
});
