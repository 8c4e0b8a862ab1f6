// Usage: plant_in_phase.js PHASE. Runs one 50 ms callback in that phase.
const fs = require('node:fs');
const net = require('node:net');
const { onceRunning, spin } = require('./common');

const server = net.createServer({ allowHalfOpen: true }, (accepted) => accepted.unref());
let socket;

function hold() {
  spin(50);
  // The loop runs out, since process.exit() would add Node's slow shutdown to a phase.
  server.unref();
  socket.unref();
  setTimeout(() => {}, 30);
}

const plant = {
  timers: () => setTimeout(hold, 1),
  // With nothing left to write, libuv defers the shutdown's callback to the pending phase.
  pending: () => socket.end(hold),
  poll: () => fs.stat(__filename, hold),
  check: () => setImmediate(hold),
  close: () => socket.destroy().on('close', hold),
}[process.argv[2]];

server.listen(0, '127.0.0.1', () => {
  socket = net.connect(server.address().port, '127.0.0.1', () => onceRunning(plant));
});
