// Each client's message takes 3 ms, and there are enough clients to make every iteration a stall.
// finding: loop_saturation
// details: sample
// expect: /finding/culprit/function = "answer"
// expect: /finding/phase = "poll"
// expect: /finding/load/utilization in 0.9..1
// expect: /finding/load/stalls in 3..100
const net = require('node:net');
const { deadline, onceRunning } = require('../common');

const clients = [];
const clientCount = 50;
let accepted = 0;

const server = net.createServer((socket) => {
  socket.on('data', function answer(message) {
    const end = performance.now() + 3;
    while (performance.now() < end);
    socket.write(message);
  });
  // libuv accepts one client in each iteration, so they all connect before the first one speaks.
  if (++accepted === clientCount) onceRunning(load);
});

function load() {
  const passed = deadline(1800);
  for (const socket of clients)
    socket.on('data', (message) => (passed() ? process.exit() : socket.write(message))).write('?');
}

server.listen(0, '127.0.0.1', () => {
  while (clients.length < clientCount) clients.push(net.connect(server.address().port, '127.0.0.1'));
});
