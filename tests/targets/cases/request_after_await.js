// The slow code runs after an await, was never given the request, and has another in flight beside it.
// finding: long_callback
// expect: /finding/culprit/function = "price"
// expect: /finding/request/method = "POST"
// expect: /finding/request/path = "/quote/42"
// expect: /finding/request/trace_id = "4bf92f3577b34da6a3ce929d0e0e4736"
// expect: /finding/request/request_id = "r-7"
// expect: /main/profile/paths/0/path = "/quote/42"
const { setTimeout: sleep } = require('node:timers/promises');
const { onceRunning } = require('../common');
const { serve } = require('../requests/stage');

async function price() {
  await sleep(20);
  for (const end = Date.now() + 300; Date.now() < end; ) new Array(100).fill(end);
}

const headers = { traceparent: '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01', 'x-request-id': 'r-7' };
const handler = async (req, res) => res.end(await (req.url === '/other' ? sleep(100) : price()));
onceRunning(() => serve(handler, ['/other', '/quote/42?token=secret'], { method: 'POST', headers }));
