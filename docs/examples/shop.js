// The service of docs/guide.md, with a fault behind each route but the first. It needs Express.
const crypto = require('node:crypto');
const express = require('express');

const products = Array.from({ length: 2000 }, (_, id) => ({ id, name: `product ${id}`, cents: 199 + 37 * id }));

// Cheap enough for one request, and too dear for hundreds a second.
function similarity(query, name) {
  let row = Array.from({ length: name.length + 1 }, (_, column) => column);
  for (const letter of query) {
    const next = [row[0] + 1];
    for (let at = 0; at < name.length; at++)
      next.push(Math.min(next[at] + 1, row[at + 1] + 1, row[at] + (letter === name[at] ? 0 : 1)));
    row = next;
  }
  return -row[name.length];
}

// An item that is out of stock goes back in the queue, which then never empties.
function reserveItems(queue, done) {
  const item = queue.shift();
  if (item === undefined) return done();
  if (item >= products.length) queue.push(item);
  process.nextTick(reserveItems, queue, done);
}

function findDuplicates(orders) {
  return orders.filter((order, place) => orders.findIndex((other) => other.key === order.key) !== place);
}

const app = express();
app.get('/products/:id', (request, response) => response.json(products[request.params.id]));
app.get('/search/:words', (request, response) => {
  const scores = products.slice(0, 200).map((product) => similarity(request.params.words, product.name));
  response.json(products[scores.indexOf(Math.max(...scores))]);
});
app.post('/reserve/:id', (request, response) => {
  reserveItems([Number(request.params.id)], () => response.end());
});
app.post('/reports/:day', (request, response) => {
  const orders = Array.from({ length: 20_000 }, (_, key) => ({ key }));
  response.json(findDuplicates(orders));
});
app.post('/login', (request, response) => {
  crypto.pbkdf2('password', 'salt', 300_000, 32, 'sha256', () => response.end());
});

const server = app.listen(process.env.PORT ?? 3000, '127.0.0.1', () => console.log(`port ${server.address().port}`));

// Closing the server does not clear this, so the process stays.
setInterval(function refreshPrices() {
  for (const product of products) product.cents += 1;
}, 60_000);
process.on('SIGTERM', () => server.close());

module.exports = server;
