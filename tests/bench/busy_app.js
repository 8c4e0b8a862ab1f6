// A server under its own load for five seconds, with timers, pool jobs and one stall.
const fs = require('node:fs');
const http = require('node:http');
const zlib = require('node:zlib');

const page = JSON.stringify(Array.from({ length: 50 }, (_, id) => ({ id, name: `order ${id}` })));

function stall() {
  for (const end = Date.now() + 150; Date.now() < end; ) JSON.parse(page);
}

const server = http.createServer((request, response) => {
  fs.stat(__filename, () => zlib.gzip(page, (error, body) => response.end(body)));
});

server.listen(0, '127.0.0.1', () => {
  const options = { host: '127.0.0.1', port: server.address().port, agent: new http.Agent({ keepAlive: true }) };
  const ask = () => http.get(options, (response) => response.resume().on('end', () => setTimeout(ask, 1)));
  for (let client = 0; client < 8; client++) ask();
  setTimeout(stall, 2000);
  setTimeout(() => process.exit(), 5000);
});
