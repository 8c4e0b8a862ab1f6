// A synchronous call that has an asynchronous form. Its cipher has no unwind tables.
// finding: long_callback
// expect: /finding/time/javascript_ms in 0..30
// expect: /finding/call/function = "pbkdf2Sync"
// expect: /finding/culprit/function = "logIn"
// expect: /finding/advice has Replace pbkdf2Sync with pbkdf2
const crypto = require('node:crypto');
const { repeatOnceRunning } = require('../common');

repeatOnceRunning(function logIn() {
  crypto.pbkdf2Sync('password', 'salt', 100_000, 32, 'sha256');
});
