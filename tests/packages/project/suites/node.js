const { test } = require('node:test');
const request = require('supertest');
const app = require('../express_app');

test('adds an item', () => request(app).post('/items').send({ name: 'pen' }).expect(201, { name: 'pen' }));
test('reports', () => request(app).get('/report').expect(200, { total: 3 }));
test('knows no other path', () => request(app).get('/other').expect(404));
