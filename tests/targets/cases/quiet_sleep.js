// A long sleep in the poll is not a stall.
// finding: none
// details: sample callbacks
// expect: /main/runtime = "node"
// expect: /main/phases/poll_wait/total_ms in 450..800
// expect-timed: /main/phases/poll/max_ms in 0..50
setImmediate(() => setTimeout(() => {}, 500));
