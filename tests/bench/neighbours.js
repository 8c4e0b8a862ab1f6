// Usage: sudo node neighbours.js LOOPSCOPE [ROUNDS]
// What `watch` costs those around the processes that it traces, and a parent that spawns without pause.
// Exits with 1 if a target is missed.
const { execFileSync, spawnSync } = require('child_process');
const { setTimeout: sleep } = require('timers/promises');
const { inOwnNamespace, lineOf, start, stop, judge } = require('./host');

const [loopscope, rounds = 20] = process.argv.slice(2);
const onCore = (core, ...command) => ['-c', `${core}`, ...command];

// Each does one kind of work without pause, and answers a line of input with how much it has done.
const counting = work => `let done = 0; ${work}; process.stdin.on('data', () => console.log(done)); console.log('ready');`;
const turning = counting('(function turn() { done++; setImmediate(turn); })()');
const spawning = counting(`const { spawn } = require('child_process');
  (function next() { done++; spawn('true', { stdio: 'ignore' }).on('exit', next); })()`);

async function startNode(code) {
  const child = start('taskset', onCore(0, process.execPath, '-e', code));
  await lineOf(child.out, /ready/);
  return child;
}

async function progressOf(child) {
  child.stdin.write('\n');
  return Number(await lineOf(child.out, /\d/));
}

async function ratesOf(children, seconds) {
  const before = await Promise.all(children.map(progressOf));
  await sleep(seconds * 1000);
  return (await Promise.all(children.map(progressOf))).map((done, index) => done - before[index]);
}

async function whileWatching(target, measure) {
  const watch = start('taskset', onCore(1, loopscope, 'watch', '-p', target.pid));
  await lineOf(watch.err, /^Tracing/);
  const result = await measure();
  await stop(watch);
  return result;
}

async function medianSlowdown(ratioOfRound) {
  const ratios = [];
  for (let round = 0; round < rounds; round++) ratios.push(await ratioOfRound(round));
  return 100 * (ratios.sort((a, b) => a - b)[ratios.length >> 1] - 1);
}

// A cost to the whole host has no twin that escapes it, so these rounds take turns.
function inTurns(traced, speed) {
  return medianSlowdown(async round => {
    const first = round % 2 === 0 ? await speed() : 0;
    const watched = await whileWatching(traced, speed);
    return (first || (await speed())) / watched;
  });
}

// The best of several short runs is the one that the host has disturbed least.
async function bestOf(count, speed) {
  const speeds = [];
  while (speeds.length < count) speeds.push(await speed());
  return Math.max(...speeds);
}

function ddSpeed() {
  const { stderr } = spawnSync('taskset', onCore(0, 'dd', 'if=/dev/zero', 'of=/dev/null', 'bs=1', 'count=100k'));
  return 1 / Number(/copied, (\S+) s/.exec(stderr)[1]);
}

inOwnNamespace(async () => {
  execFileSync('taskset', ['-apc', '1', '1']);
  const traced = await startNode(counting('setInterval(() => {}, 1000)'));
  const results = [judge('untraced dd bs=1', await inTurns(traced, () => bestOf(8, ddSpeed)), 2, '% slower')];

  const untraced = await startNode(turning);
  const turns = () => bestOf(8, async () => (await ratesOf([untraced], 0.05))[0]);
  results.push(judge('untraced Node from the same file', await inTurns(traced, turns), 2, '% slower'));
  await stop(untraced);

  // New twins in each round, since a fork stays slow in a process that has ever had a probe.
  const slowdown = await medianSlowdown(async round => {
    const twins = [await startNode(spawning), await startNode(spawning)];
    if (round % 2 === 1) twins.reverse();
    const [watched, plain] = await whileWatching(twins[0], () => ratesOf(twins, 1.5));
    await Promise.all(twins.map(stop));
    return plain / watched;
  });
  return [...results, judge('traced parent that spawns', slowdown, 5, '% slower')].every(Boolean);
});
