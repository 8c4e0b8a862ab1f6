const express = require('express');
const buildReport = require('./report');

const app = express();
app.use(express.json());
app.post('/items', (request, response) => response.status(201).json(request.body));
app.get('/report', (request, response) => response.json(buildReport()));

module.exports = app;
