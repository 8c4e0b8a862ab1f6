// The test that docs/guide.md runs under `loopscope check`. It passes, though its request stalls the service.
const assert = require('node:assert');

process.env.PORT = '0';
const server = require('./shop.js');

server.on('listening', async () => {
  const response = await fetch(`http://127.0.0.1:${server.address().port}/reports/monday`, { method: 'POST' });
  assert.deepStrictEqual(await response.json(), []);
  process.exit();
});
