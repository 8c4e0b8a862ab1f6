// A copy of the whole state for each lookup.
// finding: long_callback
// expect: /finding/culprit/function = "findSession"
// expect: /finding/advice has cloning data
const { repeatOnceRunning } = require('../common');

const sessions = Array.from({ length: 5000 }, (_, id) => ({ id, title: `session ${id}` }));

repeatOnceRunning(function findSession() {
  structuredClone(sessions);
});
