const visit = require('./clients');
const app = require('./express_app');

const server = app.listen(0, '127.0.0.1', async () => {
  await visit(server.address().port);
  console.log('served');
  // A process manager would start it again.
  if (!process.send) server.close();
});
