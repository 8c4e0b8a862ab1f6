// The loop has run out, and the process does not end.
// finding: long_callback
// expect: /finding/phase = "outside"
// expect: /finding/culprit/function = "flushLogs"
const { onceRunning } = require('../common');

process.on('exit', function flushLogs() {
  for (const end = Date.now() + 300; Date.now() < end; );
});
onceRunning(() => {});
