// The time goes to a package, so the finding also names the caller.
// finding: long_callback
// expect: /finding/culprit/function = "crunch"
// expect: /finding/culprit/owner = "dependency"
// expect: /finding/culprit/caller/function = "handle"
// expect: /finding/culprit/caller/line = 15
const vm = require('node:vm');
const { onceRunning } = require('../common');

const crunch = vm.runInThisContext('(function crunch(until) { while (Date.now() < until); })', {
  filename: '/srv/node_modules/cruncher/index.js',
});

onceRunning(function handle() {
  crunch(Date.now() + 300); // blamed
});
