// A slow package is first asked for while the service runs.
// finding: long_callback
// expect: /finding/origin = "module_loading"
// expect: /finding/phase = "timers"
// expect: /finding/culprit/function = "onFirstRequest"
// expect: /finding/advice has at start-up
const fs = require('node:fs');
const path = require('node:path');

const heavy = path.resolve('node_modules/heavy/index.js');
fs.mkdirSync(path.dirname(heavy), { recursive: true });
fs.writeFileSync(heavy, 'for (const until = Date.now() + 300; Date.now() < until; );');

setTimeout(function onFirstRequest() {
  require(heavy);
}, 300);
