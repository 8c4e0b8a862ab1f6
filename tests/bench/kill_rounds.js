// Usage: node kill_rounds.js LOOPSCOPE [ROUNDS [RECORD ARGS...]]
// Keeps a server under load while two loopscopes at a time attach to it and are killed at a random moment.
// Fails if a request is lost, or if a probe is left in the server's code.
const { fork, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { spin } = require('../targets/common');
const { isProbed } = require('../targets/probed');

function serve() {
  const server = http.createServer((request, response) => {
    // Now and then it is slow enough for its stack to be taken.
    if (request.url.endsWith('00')) spin(40);
    fs.stat(__filename, () => response.end(request.url));
  });
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
  process.on('message', () => process.send(isProbed())).on('disconnect', () => process.exit());
}

async function ask(port, agent, path) {
  const [response] = await once(http.get({ host: '127.0.0.1', port, agent, path }), 'response');
  const body = Buffer.concat(await response.toArray()).toString();
  if (body !== path) throw new Error(`asked for ${path} and got ${body}`);
}

async function attachAndKill(loopscope, pid, flags, delay) {
  const tracer = spawn(loopscope, ['record', '-o', '/dev/null', '-p', pid, ...flags], { stdio: 'ignore' });
  const exited = once(tracer, 'exit');
  await sleep(delay);
  tracer.kill('SIGKILL');
  const [status] = await exited;
  if (status !== null) throw new Error(`loopscope ended by itself, with status ${status}`);
}

async function main([loopscope, rounds = 200, ...flags]) {
  const server = fork(__filename, ['serve']);
  const [port] = await once(server, 'message');
  const agent = new http.Agent({ keepAlive: true });
  let asked = 0;
  let isOver = false;
  const clients = Array.from({ length: 8 }, async () => {
    while (!isOver) await ask(port, agent, `/${++asked}`);
  });

  let seed = 1;
  const delay = () => (seed = (seed * 48271) % 0x7fffffff) % 700;
  for (let round = 0; round < rounds; round++) {
    const details = [['phases', 'callbacks'], ['auto', 'sample']][round % 2];
    const options = details.map((detail) => (flags.length > 0 ? flags : ['--detail', detail]));
    await Promise.all(options.map((each) => attachAndKill(loopscope, server.pid, each, delay())));
  }
  isOver = true;
  await Promise.all(clients);
  agent.destroy();

  // The kernel takes probes out a moment after their tracer has died.
  for (let looks = 0; server.send('look') && (await once(server, 'message'))[0]; looks++) {
    if (looks === 100) throw new Error('a probe was left behind');
    await sleep(100);
  }
  server.disconnect();
  console.log(`${rounds} rounds, ${asked} requests, none lost, no probe left`);
}

if (process.argv[2] === 'serve') serve();
else main(process.argv.slice(2));
