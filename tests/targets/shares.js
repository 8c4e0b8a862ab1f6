// Usage: shares.js [MS]. Keeps its loop busy with two jobs on a strict beat of 2 ms, which a sampler with that
// period would always meet at the same point. When it ends, it prints the share of the time that the first took.
const { deadline, onceRunning, say, tell } = require('./common');

const beat = 2;
const firstShare = 0.7;
const placeInBeat = () => (performance.now() % beat) / beat;
const spent = { first: 0, second: 0 };

function whileInBeat(from, to, job) {
  const began = performance.now();
  for (let place = placeInBeat(); place >= from && place < to; ) place = placeInBeat();
  spent[job] += performance.now() - began;
}
function firstJob() {
  whileInBeat(0, firstShare, 'first');
}
function secondJob() {
  whileInBeat(firstShare, 1, 'second');
}

function turn(passed) {
  firstJob();
  secondJob();
  if (passed()) tell({ first: spent.first / (spent.first + spent.second) });
  else setImmediate(turn, passed);
}

onceRunning(() => {
  if (!process.argv[2]) say('busy');
  turn(deadline(Number(process.argv[2] ?? Infinity)));
});
