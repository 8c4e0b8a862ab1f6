// A small JSON service. It prints its port, then answers each line of stdin with its totals so far.
const http = require('node:http');
const readline = require('node:readline');

const products = Array.from({ length: 200 }, (_, id) => ({ id, name: `product ${id}`, cents: 199 + 37 * id }));
let requests = 0;

async function quote(first) {
  const lines = products.slice(first, first + 10);
  return { lines, cents: lines.reduce((sum, line) => sum + line.cents, 0) };
}

const server = http.createServer(async (request, response) => {
  const body = JSON.stringify(await quote(requests++ % products.length));
  response.writeHead(200, { 'content-type': 'application/json', 'content-length': body.length });
  response.end(body);
});

server.listen(0, '127.0.0.1', () => console.log(server.address().port));
readline
  .createInterface({ input: process.stdin })
  .on('line', () => {
    const { user, system } = process.cpuUsage();
    console.log(requests, user + system);
  })
  .on('close', () => process.exit());
