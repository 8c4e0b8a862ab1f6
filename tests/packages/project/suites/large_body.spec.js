/* global it */
// The app's time goes to a package that it needs only through Express, with none of its own code on the stack.
const express = require('express');
const request = require('supertest');

const body = `[${'{"id":[1]},'.repeat(1_500_000)}0]`;
const app = express().use(express.json({ limit: '50mb' }));
app.post('/', (request, response) => response.end());

it('takes a large body', () => request(app).post('/').type('json').send(body).expect(200)).timeout(20_000);
