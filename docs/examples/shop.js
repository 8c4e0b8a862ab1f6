// The service of docs/guide.md, with a fault behind each route but the first. It needs Express.
const express = require('express');

const products = Array.from({ length: 2000 }, (_, id) => ({ id, name: `product ${id}`, cents: 199 + 37 * id }));

// Cheap enough for one request, but not for hundreds a second.
function editDistance(query, name) {
  const row = [];
  for (let at = 0; at <= name.length; at++) row.push(at);
  for (const letter of query) {
    let diagonal = row[0]++;
    for (let at = 1; at <= name.length; at++)
      [diagonal, row[at]] = [row[at], Math.min(row[at] + 1, row[at - 1] + 1, diagonal + (letter === name[at - 1] ? 0 : 1))];
  }
  return row[name.length];
}

// An item that is out of stock goes back in the queue, which then never empties.
function reserveItems(queue, done) {
  const item = queue.shift();
  if (item === undefined) return done();
  if (item >= products.length) queue.push(item);
  process.nextTick(reserveItems, queue, done);
}

function countDuplicates(orders) {
  let count = 0;
  for (const order of orders) for (const other of orders) if (other !== order && other.key === order.key) count++;
  return count;
}

const app = express();
app.get('/products/:id', (request, response) => response.json(products[request.params.id]));
app.get('/search/:words', (request, response) => {
  const distances = products.map((product) => editDistance(request.params.words, product.name));
  response.json(products[distances.indexOf(Math.min(...distances))]);
});
app.post('/reserve/:id', (request, response) => {
  reserveItems([Number(request.params.id)], () => response.end());
});
app.post('/reports/:day', (request, response) => {
  const orders = Array.from({ length: 20_000 }, (_, key) => ({ key }));
  response.json(countDuplicates(orders));
});

const server = app.listen(process.env.PORT ?? 3000, '127.0.0.1', () => console.log(`port ${server.address().port}`));

// Closing the server does not clear this, so the process stays.
setInterval(function refreshPrices() {
  for (const product of products) product.cents += 1;
}, 60_000);
process.on('SIGTERM', () => server.close());

module.exports = server;
