// Requests to Node's own servers. stage.js says how a scene is played.
const { AsyncLocalStorage } = require('node:async_hooks');
const { once } = require('node:events');
const http = require('node:http');
const http2 = require('node:http2');
const https = require('node:https');
const { setImmediate: turn } = require('node:timers/promises');
const { hold, listen, play, send, serve } = require('./stage');

const trace = '4bf92f3577b34da6a3ce929d0e0e4736';
const headers = { TraceParent: `00-${trace}-00f067aa0ba902b7-01`, 'X-Request-ID': 'r-7', authorization: 'Bearer secret' };
const ids = { trace_id: trace, request_id: 'r-7' };
// A shared key spares the tests a certificate.
const key = Buffer.alloc(16, 1);
const tls = { ciphers: 'PSK+HIGH', maxVersion: 'TLSv1.2' };
const serverTls = { ...tls, pskCallback: () => key };
const clientTls = { ...tls, pskCallback: () => ({ psk: key, identity: 'test' }), checkServerIdentity() {} };

// Neither is given the request.
async function service(expected = { path: '/a' }) {
  await turn();
  hold(expected);
}
async function* pages() {
  await service();
  yield 1;
}

const awaiting = (work) => () => serve(async function handler(req, res) {
  await work();
  res.end();
}, '/a');
const inHandler = (target, expected, options) => () => serve((req, res) => res.end(hold(expected)), target, options);
const descend = (depth, expected) => (depth === 0 ? hold(expected) : [descend(depth - 1, expected, { depth })]);

// Runs a generator as an async function, as compilers do for older engines. Theirs reassign the parameter too.
function compiled(generator) {
  return new Promise((resolve) => {
    const step = ({ done, value }) => (done ? resolve(value) : Promise.resolve(value).then(resume));
    const resume = (value) => step(generator.next(value));
    generator = generator();
    resume();
  });
}
const compiledService = () => compiled(function* work() {
  yield turn();
  hold({ path: '/a' });
});

// Calls back once that many requests have come, with their responses.
function gather(count, then) {
  const waiting = [];
  return (req, res) => {
    if (waiting.push(res) === count) setImmediate(then, waiting);
  };
}
const endAll = (responses) => responses.forEach((res) => res.end());

function underStore(storeFor, expected) {
  const storage = new AsyncLocalStorage();
  const render = () => {
    const store = storage.getStore();
    (store.afterContext?.onClose ?? store.finish)(hold(expected));
  };
  return serve((req, res) => storage.run(storeFor(res), () => queueMicrotask(render)), '/a').then(() => storage.disable());
}

async function overHttp2(server, scheme, onResponse = () => {}) {
  const session = http2.connect(`${scheme}://127.0.0.1:${await listen(server)}`, clientTls);
  const sent = { ':method': 'GET', ':scheme': scheme, ':path': '/h2?secret', ...headers };
  const stream = session.request(sent).on('response', () => onResponse(stream, sent));
  await once(stream.resume(), 'end');
  session.close();
  server.close();
}

play({
  'ids and no query': inHandler('/a/7?token=secret', { method: 'PUT', path: '/a/7', ...ids }, { method: 'PUT', headers }),
  'a malformed traceparent': inHandler('/a', { path: '/a' }, { headers: { traceparent: `00-${'0'.repeat(32)}-00f067aa0ba902b7-01` } }),
  'a session after a semicolon': inHandler('/a;session=secret', { path: '/a' }),
  'a password in a whole URL': inHandler('http://user:secret@example.test/a?b', { path: '/a' }),
  'a long path': inHandler(`/${'x'.repeat(5000)}?secret`, { path: `/${'x'.repeat(191)}…` }),
  'a recursion': () => serve((req, res) => res.end(`${descend(150, { path: '/a' })}`), '/a'),
  'a deep recursion': () => serve((req, res) => res.end(`${descend(1000, { path: '/a' })}`), '/a'),

  await: awaiting(async function outer() { await service(); }),
  then: awaiting(() => service().then(() => {}).finally(() => {})),
  all: awaiting(() => Promise.all([1, service()])),
  allSettled: awaiting(() => Promise.allSettled([service()])),
  any: awaiting(() => Promise.any([service()])),
  race: awaiting(() => Promise.race([service(), new Promise(() => {})])),
  'a promise made by hand': awaiting(() => new Promise((resolve, reject) => { service().then(resolve, reject); })),
  'a rejection': awaiting(async function recover() {
    try {
      await turn().then(() => Promise.reject(new Error('planned')));
    } catch {
      hold({ path: '/a' });
    }
  }),
  'an async generator': awaiting(async function read() { for await (const page of pages()) await page; }),
  'a promise with two reactions': awaiting(async function guarded() {
    const promise = service();
    promise.catch(() => {});
    await promise;
  }),

  'a callback that resolves': awaiting(() => new Promise((resolve) => { setImmediate(() => resolve(hold({ path: '/a' }))); })),
  'compiled async functions': () => serve((req, res) => compiled(function* handler() { res.end(yield compiledService()); }), '/a'),

  'a closure': () => serve((req, res) => setImmediate(() => res.end(hold({ path: '/a' }))), '/a'),
  'a body': () => serve((req, res) => req.resume().on('end', () => res.end(hold({ method: 'POST', path: '/a' }))), '/a',
    { method: 'POST', body: 'secret' }),
  'a bound callback': () => serve((req, res) => setImmediate((done) => done(hold({ path: '/a' })), res.end.bind(res)), '/a'),
  'a store like that of Next.js': () => underStore((res) => ({ afterContext: { onClose: () => res.end() } }), { path: '/a' }),

  'none for a timer that outlives its request': () => serve((req) => {
    req.socket.on('close', () => setImmediate(() => [req, hold(null, [])]));
    req.socket.end('HTTP/1.1 204 Done\r\n\r\n', () => req.socket._httpMessage.end());
  }, '/a'),
  'none for an answered request whose body is unread': async () => {
    const server = http.createServer((req, res) => {
      req.pause().read(1);
      res.end(() => setImmediate(() => req.destroy(void hold(null, []))));
    });
    await send(await listen(server), '/a', { method: 'POST', body: 'secret', agent: new http.Agent({ keepAlive: true }) });
    server.close();
  },
  'none by any other store': () => underStore((res) => ({ req: res.req, finish: () => res.end() }), null),
  'none by a variable that is reassigned': () => {
    let latest;
    const work = () => latest.end(hold(null, ['/a']));
    return serve((req, res) => {
      latest = res;
      setImmediate(work);
    }, '/a');
  },
  'none by a field that is reassigned': () => {
    const shared = { req: null };
    const work = () => shared.req.socket._httpMessage.end(hold(null));
    return serve((req) => {
      shared.req = req;
      setImmediate(work);
    }, '/a');
  },
  'none where two requests await one promise': () => {
    let start;
    const cached = new Promise((resolve) => { start = resolve; }).then(() => hold(null, ['/a', '/b']));
    const count = gather(2, () => start());
    return serve(async (req, res) => res.end(await (count(req, res), cached)), ['/a', '/b']);
  },
  'none where one request calls back another': () => {
    const waiter = (res) => res.end(hold(null));
    const release = (own, other) => own.end(void waiter(other));
    return serve(gather(2, (responses) => release(...responses)), ['/a', '/b']);
  },
  'none for a list of them': () => serve(gather(3, (all) => endAll(all, hold(null, ['/a', '/b', '/c']))), ['/a', '/b', '/c']),
  "none for a client's response": async () => {
    const server = http.createServer((req, res) => res.end());
    const [reply] = await once(http.get({ host: '127.0.0.1', port: await listen(server), agent: false }), 'response');
    await once(reply.on('end', () => hold(null)).resume(), 'end');
    server.close();
  },

  https: async () => {
    const server = https.createServer(serverTls, async (req, res) => res.end(hold({ path: '/a' }, ['/a'], await turn())));
    await send(await listen(server), '/a', { client: https, agent: new https.Agent(clientTls) });
    server.close();
  },
  http2: () => overHttp2(http2.createServer((req, res) => res.end(hold({ path: '/h2', ...ids }, ['/h2']))), 'http'),
  'http2 with TLS, after an await': () => overHttp2(http2.createSecureServer(serverTls, async (req, res) => {
    await turn();
    res.end(hold({ path: '/h2', ...ids }, ['/h2']));
  }), 'https'),
  "http2's core API": () => overHttp2(http2.createServer().on('stream', async (stream, received) => {
    await service({ path: received[':path'].split('?')[0], ...ids });
    stream.respond({}, { endStream: true });
  }), 'http'),
  'none by a body that looks like headers': () => {
    const handle = (stream, body) => stream.respond({}, { endStream: true }, hold(null), body);
    const body = '{":method": "PUT", ":path": "/secret", "sensitiveHeaders": []}';
    return overHttp2(http2.createServer().on('stream', (stream) => setImmediate(handle, stream, JSON.parse(body))), 'http');
  },
  "none for an http2 client's stream": () => overHttp2(http2.createServer((req, res) => res.end()), 'http', () => hold(null)),
});
