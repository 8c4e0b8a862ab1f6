// A retry loop awaits a call that rejects at once. Node 18 then takes long to go through the rejections.
// finding: microtask_starvation
// expect: /finding/culprit/function = "retry"
const { onceRunning } = require('../common');

const failure = new Error('circuit open');

async function retry(attempts) {
  for (let attempt = 0; attempt < attempts; attempt++) {
    try {
      await Promise.reject(failure);
    } catch {
      for (const until = performance.now() + 0.01; performance.now() < until; );
    }
  }
  // Without eBPF, a timer set here would look like a poll on Node 18.
  setImmediate(() => setTimeout(() => {}, 50));
}

onceRunning(() => retry(25_000));
