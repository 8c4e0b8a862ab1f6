// Usage: sudo node idle_host.js LOOPSCOPE [COUNT...]
// What `watch --all --listen` takes to follow many idle Node processes: 200, and then 1,000, unless told otherwise.
// Each has a timer that fires once a second. Exits with 1 if a target is missed.
const fs = require('fs');
const { setTimeout: sleep } = require('timers/promises');
const { inOwnNamespace, lineOf, start, stop, cpuSeconds, judge } = require('./host');

const [loopscope, ...counts] = process.argv.slice(2);
const idle = `setInterval(() => {}, 1000);
  process.stdin.on('data', function planted() { for (const end = Date.now() + 400; Date.now() < end;); });
  console.log('ready');`;

async function millisecondsFor(promise) {
  const began = performance.now();
  await promise;
  return performance.now() - began;
}

async function measure(targets, cpuLimit) {
  const watch = start(loopscope, ['watch', '--all', '--listen', '0']);
  const traced = new Set();
  const address = lineOf(watch.err, /http:/);
  watch.err.on('line', line => (/^Tracing/.test(line) ? traced.add(parseInt(line.split(' ')[2])) : console.log(`  ${line}`)));
  const results = [judge('first process reported', await millisecondsFor(lineOf(watch.err, /^Tracing/)), 1000, 'ms')];
  const began = performance.now();
  while (targets.some(target => !traced.has(target.pid))) await sleep(50);
  console.log(`all reported: ${((performance.now() - began) / 1000).toFixed(1)} s later`);
  await sleep(3000);

  const seconds = 15;
  const before = cpuSeconds(watch.pid);
  await (await fetch((await address).match(/http\S+/)[0])).text();
  await sleep(seconds * 1000);
  const cpu = (100 * (cpuSeconds(watch.pid) - before)) / seconds;
  results.push(judge('CPU, with one scrape', cpu, cpuLimit ?? 3, '% of a core'));
  const peak = parseInt(fs.readFileSync(`/proc/${watch.pid}/status`, 'utf8').split('VmHWM:')[1]) / 1024;
  results.push(judge('peak memory', peak, cpuLimit ? 500 : 100, 'MB'));

  // The first has probes, and the last is sampled.
  for (const target of [targets[0], targets.at(-1)]) {
    target.stdin.write('stall\n');
    const announced = lineOf(watch.out, new RegExp(`"event":"began".*"pid":${target.pid},`));
    results.push(judge('stall announced', await millisecondsFor(announced), 200, 'ms after its start'));
    await sleep(500);
  }
  results.push(judge('stopped', await millisecondsFor(stop(watch)), 1000, 'ms after SIGTERM'));
  return { cpu, isMet: results.every(Boolean) };
}

inOwnNamespace(async () => {
  const targets = [];
  const runs = [];
  for (const count of counts.length > 0 ? counts.map(Number) : [200, 1000]) {
    while (targets.length < count) {
      const pair = [0, 1].map(() => start(process.execPath, ['-e', idle]));
      await Promise.all(pair.map(target => lineOf(target.out, /ready/)));
      targets.push(...pair);
    }
    // V8 collects garbage once a new process has been idle for 8 s.
    await sleep(8000);
    console.log(`${count} processes`);
    runs.push({ count, ...(await measure(targets, runs[0] && (runs[0].cpu * count) / runs[0].count)) });
  }
  return runs.every(run => run.isMet);
});
