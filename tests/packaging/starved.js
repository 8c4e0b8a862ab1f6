// Starves its loop with ticks: for as many milliseconds as its argument says, or else from SIGUSR2 on and for good.
// It runs on Node 12 too.
function drain(end) {
  return Date.now() < end && process.nextTick(drain, end);
}

if (process.argv[2]) {
  setImmediate(() => setTimeout(() => drain(Date.now() + Number(process.argv[2])), 100));
} else {
  process.on('SIGUSR2', () => drain(Infinity));
  setInterval(() => {}, 100);
  console.log('ready');
}
