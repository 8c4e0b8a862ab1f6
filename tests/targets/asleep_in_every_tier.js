// Sleeps under interpreted, baseline and optimised frames, with every queue in use, until its parent is gone.
// It prints the stack as V8 itself gives it. Needs --allow-natives-syntax and --sparkplug.
const crypto = require('node:crypto');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const native = (call) => new Function('f', `return %${call}(f)`);
const parent = process.ppid;
const longest = Number(process.argv[2] ?? Infinity);
const cell = new Int32Array(new SharedArrayBuffer(4));

function sleep(really) {
  if (!really) return 0;
  Error.stackTraceLimit = 8;
  Error.prepareStackTrace = (_, sites) =>
    sites.map((site) => ({ function: site.getFunctionName(), line: site.getLineNumber(), column: site.getColumnNumber() }));
  fs.writeSync(1, `${JSON.stringify({ asleep: new Error().stack.slice(1) })}\n`);
  do Atomics.wait(cell, 0, 0, Math.min(longest, 60_000));
  while (longest === Infinity && process.ppid === parent);
  return 1;
}

function inlinedLeaf(really) {
  return 1 + sleep(really);
}
class Shelf {
  inlinedMethod(really) {
    const result = inlinedLeaf(really);
    return result + 1;
  }
}
const shelf = new Shelf();
function optimised(really) {
  return 1 + shelf.inlinedMethod(really);
}
function baseline(really) {
  // Wide operands take a prefix, which shifts every later bytecode.
  let sum = 70_000;
  sum += optimised(really);
  return sum;
}
const größe = (really) => 1 + baseline(really);
function interpreted(really) {
  return 1 + größe(really);
}

function fillQueues() {
  const fifo = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'loopscope-')), 'fifo');
  execFileSync('mkfifo', [fifo]);
  const neverWritten = fs.openSync(fifo, 'r+');
  fs.rmSync(path.dirname(fifo), { recursive: true });
  for (let i = 0; i < 6; i++) fs.read(neverWritten, () => {});
  crypto.pbkdf2('a', 'b', 1, 8, 'sha1', () => {});
  for (let i = 0; i < 5000; i++) process.nextTick(() => {});
  setImmediate(() => process.kill(process.pid));
}

setTimeout(() => {
  if (longest === Infinity) fillQueues();
  native('NeverOptimizeFunction')(sleep);
  [inlinedLeaf, shelf.inlinedMethod, optimised].forEach(native('PrepareFunctionForOptimization'));
  for (let i = 0; i < 3; i++) interpreted(false);
  native('CompileBaseline')(baseline);
  native(process.argv[3] ?? 'OptimizeFunctionOnNextCall')(optimised);
  interpreted(false);
  interpreted(true);
}, 20);
//# sourceMappingURL=data:application/json,{"sources":[],"mappings":""}
