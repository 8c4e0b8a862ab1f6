// Checks many passwords at once, with the package that is its argument.
const { hash } = require(process.argv[2]);

setTimeout(function logIn() {
  for (let user = 0; user < 12; user++) hash(`password ${user}`, 11);
}, 200);
