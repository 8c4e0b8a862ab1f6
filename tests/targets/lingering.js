// Has nothing to do, and one thing of each kind that keeps it alive, besides some that do not.
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const net = require('node:net');
const { onceRunning, say } = require('./common');

function refreshCache() {}
function unreferenced() {}

setInterval(refreshCache, 3_600_000);
setTimeout(() => say('never'), 7_200_000);
setTimeout(unreferenced, 60_000).unref();
clearTimeout(setTimeout(unreferenced, 50_000));
fs.watch(__dirname);
fs.watchFile(__filename, () => {});
spawn('cat', [], { stdio: ['pipe', 'ignore', 'ignore'] });
const server = net.createServer().listen(0, '127.0.0.1', () => onceRunning(() => say(`port ${server.address().port}`)));
