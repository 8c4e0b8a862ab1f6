// Holds the loop while it compiles, runs and drops functions, and has the collector move all that is left.
// Function fN lies on line N of file cN.js and calls gN on the next, so any wrong name shows.
// Needs --expose-gc.
const vm = require('node:vm');
const { deadline, onceRunning } = require('./common');

onceRunning(() => {
  const kept = [];
  for (let n = 1, passed = deadline(1500); !passed(); n++) {
    const line = 1 + (n % 200);
    const source = `${'\n'.repeat(line - 1)}(function f${line}(turns) { return 1 + g${line}(turns);
      function g${line}(left) { let all = []; while (left--) all = [left, all.length]; return all[0]; } })`;
    kept[n % 50] = vm.runInThisContext(`${source} // ${n}`, { filename: `/srv/c${line}.js` });
    kept[n % 50](100_000);
    kept[(n * 7) % 50]?.(100_000);
    if (n % 4 === 0) globalThis.gc();
  }
});
