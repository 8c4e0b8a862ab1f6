// pino logs each request through a transport, which is a worker thread.
const visit = require('./clients');
const buildReport = require('./report');

const transport = { target: 'pino/file', options: { destination: 'requests.log' } };
const app = require('fastify')({ logger: { transport } });
app.post('/items', async (request) => request.body);
app.get('/report', async () => buildReport());

app.listen({ host: '127.0.0.1', port: 0 }).then(async () => {
  await visit(app.server.address().port);
  await app.close();
});
