// The entry script itself is slow, so the loop starts late.
// finding: long_callback
// expect: /finding/culprit/function = "warmUp"
// expect: /finding/culprit/line = 7
// expect: /finding/phase = "startup"
function warmUp(until) {
  while (Date.now() < until); // blamed
}

warmUp(Date.now() + 500);
