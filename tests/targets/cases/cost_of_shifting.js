// A long queue is kept in an array.
// finding: long_callback
// expect: /finding/culprit/function = "takeTask"
// expect: /finding/advice has shifting an array
const { repeatOnceRunning } = require('../common');

const tasks = Array.from({ length: 200_000 }, (_, id) => ({ id }));

repeatOnceRunning(function takeTask() {
  tasks.push(tasks.shift());
});
