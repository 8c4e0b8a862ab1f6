// A phase that has nothing to do still counts in each iteration: `pending` before the poll, and maybe after it.
// finding: none
// expect-timed: /main/phases/idle/count within 0% of /main/iterations
// expect-timed: /main/phases/close/count within 0% of /main/iterations
// expect-timed: /main/phases/timers/count within 5% of /main/iterations
// expect-timed: /main/phases/pending/count in 100..230
// expect-timed: /main/phases/poll_wait/count in 0..10
const { turnLoop } = require('../common');

turnLoop(100);
