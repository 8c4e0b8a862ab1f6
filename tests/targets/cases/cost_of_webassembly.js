// The time goes to a function in WebAssembly, which counts its argument down.
// finding: long_callback
// expect: /finding/culprit/function = "decode"
// expect: /finding/advice has goes to WebAssembly
const { repeatOnceRunning } = require('../common');

const bytes = Buffer.from('0061736d0100000001050160017f0003020100070501016600000a10010e000340200041016b22000d000b0b', 'hex');
const countDown = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f;

repeatOnceRunning(function decode() {
  countDown(50_000_000);
});
