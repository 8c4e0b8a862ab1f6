// Reads at the end of a file again and again, to see whether it has grown. Whether that also saturates the loop
// depends on how soon the pool answers.
// finding: none
// allow: loop_saturation busy_spin
// needs: performance.nodeTiming.uvMetricsInfo
// expect: /said/notes has by pool jobs that move no data, for follow at
const fs = require('node:fs');
const { deadline, onceRunning } = require('../common');

// An older request that stays pending must not be taken for the one that wakes the loop.
const server = require('node:net').createServer({ pauseOnConnect: true }, (socket) => socket.unref());
server.unref().listen(0, '127.0.0.1', () => {
  const client = require('node:net').connect(server.address().port, '127.0.0.1');
  client.write(Buffer.alloc(16 << 20), function neverFlushed() {});
});

const file = fs.openSync('/dev/null', 'r');
const buffer = Buffer.alloc(4096);

onceRunning(() => {
  const passed = deadline(2000);
  (function follow() {
    if (passed()) process.exit();
    fs.read(file, buffer, follow);
  })();
});
