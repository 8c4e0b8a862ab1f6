// Each client's message takes 3 ms, and there are enough clients to make every iteration a stall.
// finding: loop_saturation
// details: sample
// expect: /finding/culprit/function = "spin"
// expect: /finding/phase = "poll"
// expect: /finding/load/utilization in 0.9..1
// expect: /finding/load/stalls in 3..100
const net = require('node:net');
const { deadline, onceRunning, spin } = require('../common');

const server = net.createServer((socket) =>
  socket.on('data', function answer(message) {
    spin(3);
    socket.write(message);
  }),
);

function load() {
  const passed = deadline(1800);
  for (let client = 0; client < 50; client++) {
    const socket = net.connect(server.address().port, '127.0.0.1');
    socket.on('data', (message) => (passed() ? process.exit() : socket.write(message))).write('?');
  }
}

server.listen(0, '127.0.0.1', () => onceRunning(load));
