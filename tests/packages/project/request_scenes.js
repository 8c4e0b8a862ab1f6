// Usage: node request_scenes.js STAGE. Requests to frameworks, as scenes for tests/targets/requests/stage.js.
const { trace } = require('@opentelemetry/api');
const { HttpInstrumentation } = require('@opentelemetry/instrumentation-http');
const { NodeTracerProvider } = require('@opentelemetry/sdk-trace-node');
const { setImmediate: turn } = require('node:timers/promises');

const { hold, play, send, serve } = require(process.argv[2]);

async function service(expected) {
  await turn();
  hold(expected);
}

function expressScenes(name) {
  const express = require(name);
  const scene = (path, route, build) => () =>
    serve(build(express(), async (req, res) => res.send(await service({ path, route }))), `${path}?secret`);
  const router = (handler) => express.Router().get('/items/:item', handler);
  return Object.entries({
    'a route': scene('/users/7', '/users/:id', (app, handler) => app.get('/users/:id', handler)),
    'a mount': scene('/api/items/7', '/api/items/:item', (app, handler) => app.use('/api', router(handler))),
    'a mount in another case': scene('/V1.0/items/7', '/v1.0/items/:item', (app, handler) => app.use('/v1.0', router(handler))),
    'mounts with parameters': scene('/orgs/acme/7/items/8', '/orgs/:org/:team/items/:item', (app, handler) =>
      app.use('/orgs/:org', express.Router().use(express.Router().use('/:team', router(handler))))),
    'an application within': scene('/shop/acme/items/7', '/shop/:shop/items/:item', (app, handler) =>
      app.use('/shop/:shop', express().use(router(handler)))),
    'a router that is mounted twice': scene('/v2/items/7', '/v2/items/:item', (app, handler) => {
      const shared = router(handler);
      return app.use(shared).use('/v1', shared).use('/v2', shared);
    }),
    'a mount by a regular expression': scene('/v12/items/7', '/*/items/:item', (app, handler) => app.use(/^\/v\d+/, router(handler))),
    'a router behind a function': scene('/acme/items/7', '/*/items/:item', (app, handler) => {
      const hidden = router(handler);
      return app.use('/:tenant', (req, res, next) => hidden(req, res, next));
    }),
    'a router under two mounts that both begin the path': scene('/v1/admin/items/7', '/v1/admin/items/:item', (app, handler) => {
      const shared = router(handler);
      return app.use('/v1', shared).use('/:lang/:area/:more', shared).use('/v1/admin', shared);
    }),
    "a router's own root": scene('/users', '/users', (app, handler) => app.use('/users', express.Router().get('/', handler))),
    'an error handler': scene('/api/items/7', '/api/items/:item', (app, handler) =>
      app.use('/api', router((req, res, next) => next(new Error('planned')))).use((error, req, res, next) => handler(req, res, next))),
    'a middleware after a route': scene('/files/7', '', (app, handler) =>
      app.get('/:any/:other', (req, res, next) => next()).use('/files', handler)),
    "a route that is not Express's": scene('/a', '', (app, handler) =>
      app.use((req, res) => handler(Object.assign(req, { route: { path: req.url } }), res))),
    'a middleware': scene('/api/7', '', (app, handler) => app.use('/api', handler)),
  }).map(([title, run]) => [`${name}: ${title}`, run]);
}

const fastifyScene = (path, route, build) => async () => {
  const app = require('fastify')();
  build(app, () => service({ path, route }).then(() => 'done'));
  await app.listen({ port: 0, host: '127.0.0.1' });
  await send(app.server.address().port, path);
  await app.close();
};

const activeTrace = () => trace.getActiveSpan().spanContext().traceId;

play({
  ...Object.fromEntries(['express', 'express4'].flatMap(expressScenes)),
  ...(parseInt(process.versions.node) >= 20 && {
    'fastify: a prefix': fastifyScene('/shops/acme/items/7', '/shops/:shop/items/:item', (app, handler) =>
      app.register(async (inner) => { inner.get('/items/:item', handler); }, { prefix: '/shops/:shop' })),
    'fastify: a hook': fastifyScene('/items/7', '/items/:item', (app, handler) =>
      app.addHook('preHandler', handler).get('/items/:item', async () => 'done')),
  }),
  'a span made by hand': () => {
    new NodeTracerProvider().register();
    const work = async (span) => span.end(await service({ path: '/a', trace_id: activeTrace() }));
    return serve(async (req, res) => res.end(await trace.getTracer('test').startActiveSpan('work', work)), '/a');
  },
  'a span that only the context holds': () => {
    const work = async () => { await service({ path: '/a', trace_id: activeTrace() }); };
    return serve(async (req, res) => res.end(await trace.getTracer('test').startActiveSpan('work', () => work())), '/a');
  },
  "a job under another's span": () => {
    const inSpan = (work) => trace.getTracer('test').startActiveSpan('work', { root: true }, work);
    return serve((req, res) => inSpan(async () => res.end(await inSpan(() => service({ path: '/a' })))), '/a');
  },
  'a span that was never active': () => {
    const span = trace.getTracer('test').startSpan('process');
    return serve((req, res) => res.end(void span.addEvent('served', hold({ path: '/a' }))), '/a');
  },
  "a server's own span": () => {
    new HttpInstrumentation({ disableOutgoingRequestInstrumentation: true }).enable();
    require('http');
    return serve((req, res) => res.end(hold({ path: '/a', trace_id: activeTrace() })), '/a');
  },
});
