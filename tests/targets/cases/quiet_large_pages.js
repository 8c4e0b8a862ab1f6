// With this flag Node copies its code at start-up, and dies if the copy holds a probe's breakpoint.
// finding: none
// node: --use-largepages=on
// expect: /target/survived = true
const { onceRunning, tell } = require('../common');

onceRunning(() => setTimeout(tell, 200, { survived: true }));
