// Usage: node fault_rounds.js LOOPSCOPE [ROUNDS [SEED]]
// Records a process that keeps stalling, while strace fails one of loopscope's own syscalls, picked at random. Fails
// if a run says HEALTHY or NO LOOP, crashes, hangs, or leaves a recording that does not open.
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const faults = [
  { calls: ['openat', 'openat2', 'pidfd_open', 'perf_event_open', 'bpf'], errors: ['EMFILE', 'ENOMEM', 'EPERM'] },
  { calls: ['read', 'pread64', 'process_vm_readv', 'readlink', 'getdents64', 'newfstatat'], errors: ['EIO', 'ENOMEM'] },
  { calls: ['clone3'], errors: ['EAGAIN'] },
  { calls: ['write'], errors: ['ENOSPC', 'EIO'] },
];
// Done, cannot trace, and the dynamic linker's refusal.
const orderlyStatuses = [0, 3, 127];
const falseVerdict = /HEALTHY|NO LOOP/;

const [loopscope, rounds = 600, firstSeed = 1] = process.argv.slice(2);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'loopscope-faults-'));
const [recording, log] = ['run.loop', 'calls'].map((name) => path.join(folder, name));
process.on('exit', () => fs.rmSync(folder, { recursive: true }));

let seed = Number(firstSeed);
const below = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
const pick = (list) => list[below(list.length)];

function record(pid, backend, calls, injection = []) {
  fs.rmSync(recording, { force: true });
  const strace = ['-f', '--seccomp-bpf', '-qq', '-o', log, '-e', 'signal=none', '-e', `trace=${calls}`, ...injection];
  const command = [loopscope, 'record', '-p', pid, '-d', '0.5s', '--backend', backend, '-o', recording];
  return spawnSync('strace', [...strace, ...command], { encoding: 'utf8', timeout: 20_000, killSignal: 'SIGKILL' });
}

// How often the thread that makes a call most often makes it, since strace counts by thread.
function countCalls(pid, backend) {
  const { stderr } = record(pid, backend, faults.flatMap(({ calls }) => calls));
  if (!/^(STALLED|STUCK|SATURATED)/m.test(stderr)) throw new Error(`with no fault, no stall was found:\n${stderr}`);
  const byThread = {};
  const counts = {};
  for (const [start, call] of fs.readFileSync(log, 'utf8').matchAll(/^\d+ +(\w+)\(/gm)) {
    byThread[start] = (byThread[start] ?? 0) + 1;
    counts[call] = Math.max(counts[call] ?? 0, byThread[start]);
  }
  return counts;
}

function outcomeOf({ error, signal, status, stderr }) {
  if (error || signal || !orderlyStatuses.includes(status)) throw new Error(`it ended with ${error ?? signal ?? status}`);
  if (falseVerdict.test(stderr)) throw new Error('it gave a false verdict');
  if (!fs.existsSync(recording)) {
    if (status === 0) throw new Error('it succeeded without a recording');
    return 'refused';
  }
  const report = spawnSync(loopscope, ['report', recording], { encoding: 'utf8' });
  if (report.status !== 0) throw new Error(`its recording does not open: ${report.stderr}`);
  if (falseVerdict.test(report.stdout)) throw new Error(`its recording gives a false verdict: ${report.stdout}`);
  return /^[A-Z ]+/.exec(report.stdout)[0];
}

function runRound(pid, backend, counts) {
  const { calls, errors } = pick(faults);
  const call = pick(calls.filter((each) => counts[each] > 0));
  // Most calls that are made only once come early, so small numbers are the likelier.
  const when = 1 + below(1 + below(counts[call]));
  const fault = `inject=${call}:error=${pick(errors)}:when=${when}`;
  const run = record(pid, backend, call, ['-e', fault]);
  try {
    return outcomeOf(run);
  } catch ({ message }) {
    console.log(`${backend}, ${fault}: ${message}\n${run.stderr}`);
    process.exitCode = 1;
    return 'WRONG';
  }
}

async function main() {
  const places = ['main', 'worker', 'child'];
  const backends = ['bpf', 'ptrace'];
  const outcomes = {};
  for (const place of places) {
    const stdio = ['pipe', 'pipe', 'inherit'];
    const target = spawn(process.execPath, [path.join(__dirname, '../targets/stalling.js'), place], { stdio });
    await once(target.stdout, 'data');
    for (const backend of backends) {
      const counts = countCalls(target.pid, backend);
      for (let round = 0; round < rounds / places.length / backends.length; round++) {
        const outcome = runRound(target.pid, backend, counts);
        outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      }
    }
    target.stdin.end();
    await once(target, 'exit');
  }
  console.log(outcomes);
}

main();
