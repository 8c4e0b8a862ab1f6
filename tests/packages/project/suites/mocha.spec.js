/* global it */
const request = require('supertest');
const app = require('../express_app');

it('adds an item', () => request(app).post('/items').send({ name: 'pen' }).expect(201, { name: 'pen' }));
it('reports', () => request(app).get('/report').expect(200, { total: 3 }));
it('knows no other path', () => request(app).get('/other').expect(404));
