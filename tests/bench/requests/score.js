// Usage: NODE_PATH=build/packages/node_modules node score.js LOOPSCOPE express|fastify redis|postgres [STALLS [FLAG...]]
// Loads a server that awaits a real database, plants stalls in some requests, and scores the requests that loopscope
// names against the truth. The flags are for `loopscope record`. The database's programs must be on the PATH.
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const readline = require('node:readline');
const { setTimeout: sleep } = require('node:timers/promises');
const { isDeepStrictEqual } = require('node:util');
const { judge, lineOf, start, stop } = require('../host.js');
const samplesOf = require('./pprof.js');

const [loopscope, framework, database, stalls = 500, ...flags] = process.argv.slice(2);
const clients = 16;
const stallMs = 120;
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'loopscope-requests-'));
const recording = path.join(folder, 'run.loop');
const traceOf = (id) => id.toString(16).padStart(32, 'a');

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  server.close();
  return port;
}

async function startDatabase(port) {
  // PostgreSQL refuses to run as root.
  const nobody = 65534;
  const options = { cwd: folder, ...(process.getuid() === 0 && { uid: nobody, gid: nobody }) };
  fs.chmodSync(folder, 0o777);
  if (database === 'postgres') execFileSync('initdb', ['-D', 'data', '-U', 'bench', '-A', 'trust'], options);
  const server = database === 'postgres'
    ? spawn('postgres', ['-D', 'data', '-p', port, '-h', '127.0.0.1', '-k', folder], options)
    : spawn('redis-server', ['--port', port, '--bind', '127.0.0.1', '--save', ''], options);
  await lineOf(readline.createInterface(database === 'postgres' ? server.stderr : server.stdout), /ready to accept/i);
  return server;
}

// Goes on until both limits are reached, and resolves with the requests that stalled.
async function load(port, stallCount, leastMs) {
  const agent = new http.Agent({ keepAlive: true });
  const stalled = [];
  const end = Date.now() + leastMs;
  let lastId = 0;
  let nextStall = Date.now() + 500;
  await Promise.all(Array.from({ length: clients }, async (_, client) => {
    while (stalled.length < stallCount || Date.now() < end) {
      const id = ++lastId;
      const isStall = stalled.length < stallCount && Date.now() > nextStall;
      if (isStall) nextStall = Infinity;
      const headers = { traceparent: `00-${traceOf(id)}-00f067aa0ba902b7-01`, 'x-request-id': id };
      const target = `/client${client}/${id}`;
      const from = Date.now();
      const request = http.get({ host: '127.0.0.1', port, agent, headers, path: `${target}?ms=${isStall ? stallMs : 1}` });
      await once((await once(request, 'response'))[0].resume(), 'end');
      if (isStall) {
        const truth = { method: 'GET', path: target, route: `/client${client}/:id`, trace_id: traceOf(id), request_id: `${id}` };
        stalled.push({ from, to: Date.now(), request: truth });
        nextStall = Date.now() + stallMs / 2;
      }
      await sleep(10 * Math.random());
    }
  }));
  agent.destroy();
  return stalled;
}

// One request stalls at a time, so a finding's middle tells whose it is.
function scoreStalls(report, stalled) {
  const score = { seen: 0, named: 0, wrong: 0 };
  for (const { start_ms: start, duration_ms: duration, request, kind } of report.findings) {
    const middle = report.started_unix_ms + start + duration / 2;
    const truth = stalled.find(({ from, to }) => from <= middle && middle <= to)?.request;
    if (kind === 'loop_saturation') continue;
    if (truth) score.seen++;
    if (!request) continue;
    const isRight = isDeepStrictEqual(request, truth);
    if (!isRight) console.log('Named', request, 'for', truth);
    score[isRight ? 'named' : 'wrong']++;
  }
  return score;
}

function scoreSamples(samples) {
  const score = { seen: 0, named: 0, wrong: 0 };
  for (const { count, functions, labels } of samples) {
    const client = functions.map((name) => /^work(\d+)/.exec(name)?.[1]).find(Boolean);
    if (!client) continue;
    score.seen += count;
    if (labels.route?.startsWith('/')) score[labels.route === `/client${client}/:id` ? 'named' : 'wrong'] += count;
  }
  return score;
}

const exported = (format) => execFileSync(loopscope, ['export', recording, '--format', format], { maxBuffer: 1 << 30 });

async function record(server, work) {
  const tracer = start(loopscope, ['record', '-p', server.pid, '-o', recording, ...flags]);
  await lineOf(tracer.err, /^Tracing/);
  const result = await work();
  await sleep(200);
  await stop(tracer);
  return result;
}

async function main() {
  const databasePort = await freePort();
  const store = await startDatabase(databasePort);
  const server = start(process.execPath, [path.join(__dirname, 'server.js'), framework, database, databasePort, clients]);
  try {
    const port = await lineOf(server.out, /^\d+$/);
    const stalled = await record(server, () => load(port, stalls, 0));
    const planted = stalled.length;
    const found = scoreStalls(JSON.parse(exported('json')), stalled);
    // A stall's samples would flatter the profile, so it gets a run of its own.
    await record(server, () => load(port, 0, 20_000));
    const sampled = scoreSamples(samplesOf(exported('pprof')));
    console.log(`Node ${process.version}: ${planted} stalls`, found, 'and samples', sampled);
    process.exitCode = [
      judge('stalls not named', 100 * (1 - found.named / planted), 5, '%'),
      judge('stalls named wrongly', 500 * found.wrong / planted, 0.99, 'in 500'),
      judge('samples not named', 100 * (1 - sampled.named / sampled.seen), 20, '%'),
      judge('samples named wrongly', 100 * sampled.wrong / sampled.seen, 1, '%'),
    ].every(Boolean) ? 0 : 1;
  } finally {
    await stop(server);
    await stop(store);
    fs.rmSync(folder, { recursive: true });
  }
}

main();
