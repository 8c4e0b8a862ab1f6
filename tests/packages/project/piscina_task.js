const buildReport = require('./report');

module.exports = (task) => (task === 30 ? buildReport() : task * 2);
