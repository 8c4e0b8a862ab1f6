// What the benchmarks of a whole host share. Each runs in a PID namespace of its own, so that `watch --all`
// sees only what the benchmark has started, and so that all of it ends with the benchmark.
const { spawn, spawnSync } = require('child_process');
const { once } = require('events');
const fs = require('fs');
const readline = require('readline');

function inOwnNamespace(main) {
  if (process.pid !== 1) {
    const command = ['--pid', '--fork', '--kill-child', '--mount-proc', ...process.argv];
    process.exit(spawnSync('unshare', command, { stdio: 'inherit' }).status);
  }
  main().then(isMet => process.exit(isMet ? 0 : 1));
}

// Resolves with the first line from now on that matches.
function lineOf(lines, pattern) {
  return new Promise(resolve => {
    lines.on('line', function test(line) {
      if (!pattern.test(line)) return;
      lines.off('line', test);
      resolve(line);
    });
  });
}

function start(program, words) {
  const child = spawn(program, words);
  child.out = readline.createInterface(child.stdout);
  child.err = readline.createInterface(child.stderr);
  return child;
}

async function stop(child) {
  child.kill('SIGTERM');
  await once(child, 'exit');
}

// Of the threads that it has now.
function cpuSeconds(pid) {
  const times = fs.readdirSync(`/proc/${pid}/task`).map(tid => fs.readFileSync(`/proc/${pid}/task/${tid}/schedstat`, 'utf8'));
  return times.reduce((sum, text) => sum + parseInt(text), 0) / 1e9;
}

// Prints one figure beside its limit, and says whether it is within it.
function judge(what, value, limit, unit) {
  console.log(`${what}: ${value.toFixed(1)} ${unit} (limit ${+limit.toFixed(1)})${value > limit ? ' MISSED' : ''}`);
  return value <= limit;
}

module.exports = { inOwnNamespace, lineOf, start, stop, cpuSeconds, judge };
