import request from 'supertest';
import { test } from 'vitest';
import app from '../express_app.js';

test('adds an item', () => request(app).post('/items').send({ name: 'pen' }).expect(201, { name: 'pen' }));
test('reports', () => request(app).get('/report').expect(200, { total: 3 }));
test('knows no other path', () => request(app).get('/other').expect(404));
