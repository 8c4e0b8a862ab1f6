// Sleeps in a request to a mounted Express router, under a span and a chain of promises, until its parent is gone.
// An HTTP/2 request is in flight beside it.
const { trace } = require('@opentelemetry/api');
const { NodeTracerProvider } = require('@opentelemetry/sdk-trace-node');
const express = require('express');
const fs = require('node:fs');
const http = require('node:http');
const http2 = require('node:http2');
const { setImmediate: turn } = require('node:timers/promises');

new NodeTracerProvider().register();
const parent = process.ppid;

async function* pages() {
  await turn();
  fs.writeSync(1, 'asleep\n');
  while (process.ppid === parent) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
  yield process.exit();
}

async function read() {
  for await (const page of pages()) await page;
}

const router = express.Router().get('/items/:item', async (req, res) =>
  res.send(await trace.getTracer('test').startActiveSpan('read', () => Promise.all([read().then(String)]))));
const server = express().use('/shops/:shop', express().use(router)).listen(0, '127.0.0.1');
const other = http2.createServer(() =>
  http.get({ host: '127.0.0.1', port: server.address().port, path: '/shops/a/items/7', headers: { 'x-request-id': 'r' } }));
other.listen(0, '127.0.0.1', () => http2.connect(`http://127.0.0.1:${other.address().port}`).request({ ':path': '/other' }));
