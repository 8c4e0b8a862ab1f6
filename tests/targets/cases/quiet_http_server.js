// A server that its own clients keep busy, on the loopback interface.
// finding: none
// details: sample callbacks
// expect: /target/responses in 20..1000000
const http = require('node:http');
const { deadline, onceRunning, tell } = require('../common');

const agent = new http.Agent({ keepAlive: true });
const server = http.createServer((request, response) => response.end(request.url));
let responses = 0;

async function client(passed) {
  const options = { agent, host: '127.0.0.1', port: server.address().port };
  while (!passed()) {
    await new Promise((ended) => http.get(options, (response) => response.resume().on('end', ended)));
    responses++;
  }
}

async function load() {
  const passed = deadline(450);
  await Promise.all(Array.from({ length: 4 }, () => client(passed)));
  agent.destroy();
  server.close();
  tell({ responses });
}

server.listen(0, '127.0.0.1', () => onceRunning(load));
