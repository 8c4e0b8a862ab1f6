// Each chunk is joined to all that came before it.
// finding: long_callback
// expect: /finding/culprit/function = "onChunk"
// expect: /finding/advice has Buffer.concat
const { repeatOnceRunning } = require('../common');

let received = Buffer.alloc(4_000_000);

repeatOnceRunning(function onChunk() {
  received = Buffer.concat([received, Buffer.alloc(1000)]);
});
