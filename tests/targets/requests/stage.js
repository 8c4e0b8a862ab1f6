// Plays scenes one after another. Each stops at some point in a request's work, says what a reader must find there,
// and sleeps until a line comes on stdin.
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const { tell } = require('../common');

let scene = '';
let reached;

// The async frames, as V8 itself gives them.
function awaitingFrames() {
  Error.stackTraceLimit = 2000;
  Error.prepareStackTrace = (_, sites) => sites.filter((site) => site.isAsync()).map((site) => ({
    function: site.getLineNumber() ? site.getFunctionName() : `Promise.${site.getFunctionName()}`,
    line: site.getLineNumber() ?? 0,
    column: site.getColumnNumber() ?? 0,
  }));
  const frames = new Error().stack;
  Error.prepareStackTrace = undefined;
  return frames;
}

// `request` has the fields that must be known, or is null. `open` has the paths of all requests in flight.
function hold(request, open) {
  const blank = { method: 'GET', path: '', route: '', trace_id: '', request_id: '' };
  tell({ scene, request: request && { ...blank, ...request }, awaiting: awaitingFrames(), open });
  // Opened anew, since a package may have made stdin non-blocking.
  const input = fs.openSync('/dev/stdin');
  fs.readSync(input, Buffer.alloc(1));
  fs.closeSync(input);
  reached();
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

function send(port, path, { client = http, body, ...options } = {}) {
  return new Promise((resolve) => {
    client.request({ host: '127.0.0.1', port, path, agent: false, ...options }, (reply) => reply.resume().on('end', resolve)).end(body);
  });
}

// Sends a request for each path to a new server, all at once.
async function serve(handler, paths, options) {
  const server = http.createServer(handler);
  const port = await listen(server);
  await Promise.all([paths].flat().map((path) => send(port, path, options)));
  server.close();
}

async function play(scenes) {
  for (const [name, run] of Object.entries(scenes)) {
    scene = name;
    await Promise.all([new Promise((resolve) => { reached = resolve; }), run()]);
  }
  tell({ done: true });
  process.exit();
}

module.exports = { hold, listen, play, send, serve };
