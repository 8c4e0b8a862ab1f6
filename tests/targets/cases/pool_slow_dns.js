// Lookups queue for their half of the pool, while a stat passes them on an idle thread.
// finding: pool_saturation
// details: sample
// env: LD_PRELOAD=$TARGETS/libslow_resolver.so
// env: UV_THREADPOOL_SIZE=4
// expect: /finding/pool/slow_io_limit = true
// expect: /pool/size = 4
// expect-timed: /pool/work/dns.lookup/count = 6
// expect-timed: /pool/work/dns.lookup/wait/p99_ms in 280..500
// expect-timed: /pool/work/fs.stat/wait/p99_ms in 0..60
const dns = require('node:dns');
const fs = require('node:fs');
const { onceRunning } = require('../common');

onceRunning(() => {
  for (let lookup = 0; lookup < 6; lookup++) dns.lookup('localhost', 4, () => {});
  setTimeout(fs.stat, 50, __filename, () => {});
});
