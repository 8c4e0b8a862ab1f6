// Usage: sudo node soak.js LOOPSCOPE [MINUTES]
// Runs `loopscope watch` beside a server that is under load, stalls twice a second and is restarted every ten
// seconds. Prints what watch holds after each restart, and exits with 1 if that grows. Needs wrk.
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const readline = require('node:readline');

const [loopscope, minutes = 10] = process.argv.slice(2);
const roundsPerMinute = 6;
if (spawnSync('wrk', ['--version']).error) {
  console.error('wrk is missing; run: sudo apt-get install wrk');
  process.exit(2);
}
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'loopscope-soak-'));
const server = `require(${JSON.stringify(path.join(__dirname, 'server.js'))});
  setInterval(function stall() { for (const end = Date.now() + 120; Date.now() < end; ); }, 500);`;

async function firstLine(stream) {
  const [line] = await once(readline.createInterface({ input: stream }), 'line');
  return line;
}

async function holdings(watch, url) {
  const metrics = await (await fetch(url)).text();
  const status = fs.readFileSync(`/proc/${watch.pid}/status`, 'utf8');
  return {
    kB: Number(/VmRSS:\s*(\d+)/.exec(status)[1]),
    descriptors: fs.readdirSync(`/proc/${watch.pid}/fd`).length,
    series: metrics.split('\n').filter((line) => line.startsWith('loopscope_')).length,
    savedKB: Math.ceil(fs.readdirSync(folder).reduce((sum, name) => sum + fs.statSync(path.join(folder, name)).size, 0) / 1024),
  };
}

async function round(watch, url) {
  const target = spawn(process.execPath, ['-e', server, `${folder}.target`], { stdio: ['pipe', 'pipe', 'inherit'] });
  const port = await firstLine(target.stdout);
  await once(spawn('wrk', ['-t1', '-c16', '-d10s', `http://127.0.0.1:${port}/`], { stdio: 'ignore' }), 'exit');
  const held = await holdings(watch, url);
  target.kill('SIGKILL');
  await once(target, 'exit');
  return held;
}

async function main() {
  fs.chownSync(folder, Number(process.env.SUDO_UID ?? -1), -1);
  const options = ['--match', `${folder}.target$`, '--listen', '0', '--save', folder, '--save-interval', '5s', '--save-limit', '4MB'];
  const watch = spawn(loopscope, ['watch', ...options]);
  process.on('exit', () => watch.kill());
  const url = /http:\S+/.exec(await firstLine(watch.stderr))[0];
  let findings = 0;
  readline.createInterface({ input: watch.stdout }).on('line', (line) => (findings += JSON.parse(line).event === 'ended'));
  const rounds = [];
  while (rounds.length < minutes * roundsPerMinute) {
    rounds.push(await round(watch, url));
    console.log(JSON.stringify({ round: rounds.length, findings, ...rounds.at(-1) }));
  }
  watch.kill();
  await once(watch, 'exit');
  fs.rmSync(folder, { recursive: true });

  const third = Math.ceil(rounds.length / 3);
  const peak = (part, field) => Math.max(...part.map((each) => each[field]));
  for (const [field, slack] of Object.entries({ kB: 2048, descriptors: 4, series: 0 })) {
    const [early, late] = [peak(rounds.slice(0, third), field), peak(rounds.slice(-third), field)];
    console.log(`${field}: at most ${early} in the first third, and ${late} in the last`);
    if (late > early + slack || findings === 0) process.exitCode = 1;
  }
}

main();
