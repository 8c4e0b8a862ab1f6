// An ES module has a slow stretch after an await.
// finding: long_callback
// expect: /finding/culprit/function = "render"
// expect: /finding/culprit/line = 12
// expect: /finding/culprit/file has cases/name_in_module_after_await.mjs
// expect: /finding/phase = "timers"
import { setTimeout as sleep } from 'node:timers/promises';

async function render() {
  await sleep(30);
  const until = Date.now() + 300;
  while (Date.now() < until); // blamed
}

await render();
