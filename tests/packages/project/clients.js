const http = require('node:http');

function call(port, method, path, body) {
  return new Promise((resolve, reject) => {
    const headers = body ? { 'content-type': 'application/json' } : {};
    const onAnswer = (response) => response.resume().on('end', resolve);
    http.request({ host: '127.0.0.1', port, method, path, headers }, onAnswer).on('error', reject).end(body);
  });
}

// A light load, with one request for the report in its middle.
async function visit(port) {
  for (let round = 0; round < 40; round++) {
    await call(port, 'POST', '/items', JSON.stringify({ round }));
    if (round === 20) await call(port, 'GET', '/report');
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

module.exports = visit;
