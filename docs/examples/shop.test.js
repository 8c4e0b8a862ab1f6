// The test that docs/guide.md runs under `loopscope check`. It passes, though its request stalls the service.
const assert = require('node:assert');
const http = require('node:http');

process.env.PORT = '0';
const server = require('./shop.js');

server.on('listening', () => {
  http.request(`http://127.0.0.1:${server.address().port}/reports/monday`, { method: 'POST' }, (response) => {
    assert.strictEqual(response.statusCode, 200);
    process.exit();
  }).end();
});
