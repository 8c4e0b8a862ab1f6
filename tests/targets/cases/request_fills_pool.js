// A backlog names the request that has submitted its jobs.
// finding: pool_saturation
// expect-timed: /finding/request/path = "/login"
// expect-timed: /finding/pool/running/0/routes/0/path = "/login"
const { promisify } = require('node:util');
const { onceRunning } = require('../common');
const { serve } = require('../requests/stage');

const hash = promisify(require('node:crypto').pbkdf2);
const hashAll = () => Promise.all(Array.from({ length: 12 }, () => hash('a', 'b', 150_000, 64, 'sha512')));
onceRunning(() => serve((req, res) => hashAll().then(() => res.end()), '/login'));
