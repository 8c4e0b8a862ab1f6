// Its delay is too large for Node, which makes it 1 ms. A slower timer is due before it now and then.
// finding: none
// details: sample
// node: --no-warnings
// needs: performance.nodeTiming.uvMetricsInfo
// expect: /said/notes has by one timer, for renewLease at
const { onceRunning } = require('../common');

const month = 30 * 24 * 3600 * 1000;

onceRunning(() => {
  setInterval(function renewLease() {}, month).unref();
  setInterval(function heartbeat() {}, 50).unref();
  setTimeout(() => {}, 2000);
});
