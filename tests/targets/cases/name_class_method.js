// The time goes to a method, which a shorter function calls.
// finding: long_callback
// details: sample
// expect: /finding/culprit/function = "rebuild"
// expect: /finding/culprit/line = 13
// expect: /finding/culprit/file has cases/name_class_method.js
// expect: /finding/culprit/owner = "user"
// expect: /finding/time/asleep_ms in 0..50
const { onceRunning } = require('../common');

class Index {
  rebuild(until) {
    while (Date.now() < until); // blamed
  }
}

onceRunning(function refresh() {
  new Index().rebuild(Date.now() + 300);
});
