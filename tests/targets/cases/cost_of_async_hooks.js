// An agent's hook is slow, and the code that awaits is not at fault.
// finding: microtask_starvation
// expect: /finding/advice has goes to async hooks
const { createHook } = require('node:async_hooks');
const { deadline, onceRunning, spin } = require('../common');

onceRunning(async function loadRows() {
  const hook = createHook({ init: () => spin(0.1) }).enable();
  for (const passed = deadline(300); !passed(); ) await null;
  hook.disable();
});
