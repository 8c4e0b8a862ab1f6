// With --no-requests, the callers that await are still named.
// finding: long_callback
// record: --no-requests
// expect: /finding/request = null
// expect: /main/profile/paths = []
// expect: /said/stack has handler
const { setTimeout: sleep } = require('node:timers/promises');
const { onceRunning, spin } = require('../common');
const { serve } = require('../requests/stage');

async function price() {
  await sleep(20);
  spin(300);
}

onceRunning(() => serve(async function handler(req, res) { res.end(await price()); }, '/quote/42'));
