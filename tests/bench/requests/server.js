// Usage: node server.js express|fastify redis|postgres PORT_OF_THE_DATABASE CLIENTS
// Each client has a route and a function of its own, so a stack shows which request it really belongs to. The slow code
// runs after a query, and is never given the request.
const [framework, database, port, clients] = process.argv.slice(2);

function connect() {
  if (database === 'redis') {
    const redis = new (require('ioredis'))(Number(port), '127.0.0.1');
    return (key) => redis.incr(`key${key}`);
  }
  // Fewer connections than clients, so that requests wait for one.
  const pool = new (require('pg').Pool)({ host: '127.0.0.1', port, user: 'bench', database: 'postgres', max: 4 });
  return (key) => pool.query('select $1::int + n as id from generate_series(1, 10) n', [key]);
}
const query = connect();

// Some of what it allocates lives on, so that there are full collections too.
const kept = new Array(20_000);
const workOf = (client) => new Function('kept', `return function work${client}(ms) {
  let count = 0;
  for (const end = performance.now() + ms; performance.now() < end;) {
    const rows = Array.from({ length: 50 }, (_, id) => ({ id, name: 'row ' + count++, tags: [id, id / 3] }));
    kept[Math.floor(Math.random() * kept.length)] = rows.map((row) => ({ ...row })).slice(0, 2);
  }
  return count;
}`)(kept);
const work = Array.from({ length: clients }, (_, client) => workOf(client));

async function price(client, ms) {
  await query(client);
  return work[client](ms);
}

async function quote(client, ms) {
  const [, count] = await Promise.all([query(client), price(client, ms)]);
  return { count };
}

const app = require(framework)();
for (let client = 0; client < clients; client++) {
  app.get(`/client${client}/:id`, async (request, reply) => reply.send(await quote(client, Number(request.query.ms))));
}
const announce = (server) => console.log(server.address().port);
if (framework === 'fastify') app.listen({ port: 0, host: '127.0.0.1' }).then(() => announce(app.server));
else app.listen(0, '127.0.0.1', function () { announce(this); });
