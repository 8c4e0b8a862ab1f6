// Serves a request that waits for an upstream which never answers, and says "waiting" with that one's port.
const http = require('node:http');
const net = require('node:net');
const { say } = require('../common');
const { listen, send } = require('./stage');

async function main() {
  const upstream = net.createServer((socket) => socket.once('data', () => say(`waiting ${upstream.address().port}`)));
  const upstreamPort = await listen(upstream);
  const port = await listen(http.createServer(() => net.connect(upstreamPort, '127.0.0.1').write('query')));
  send(port, '/orders/7?token=secret', { headers: { 'x-request-id': 'r-7' } });
}

main();
