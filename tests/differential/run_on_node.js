// Usage: node run_on_node.js HISTORIES PROGRAM...
// Runs each program on a loop that has nothing left to do, and writes the events that history.hpp describes.
'use strict';
const fs = require('node:fs');
const vm = require('node:vm');

const [output, ...programs] = process.argv.slice(2);
const lines = [];
let clearers = [];
let lastReading = 0;

// Timers go by libuv's clock, in whole milliseconds. Only a timer's start gives it away.
const clock = setTimeout(() => {}, 2 ** 31 - 1).unref();
const now = () => (lastReading = clock.refresh()._idleStart * 1e6);

function log(verb, op, round = 0, value = 0, before = 0, after = 0) {
  lines.push(`${verb} ${op} ${round} ${value} ${before} ${after}`);
}

const turn = (op, round, body) => () => {
  log('T', op, round, 0, 0, now());
  body(round);
};

Object.assign(globalThis, {
  note: (op, value) => log('n', op, 0, value),

  timeout(op, round, ms, body) {
    const before = now();
    const timer = setTimeout(turn(op, round, body), ms);
    log('t', op, round, ms, before, now());
    clearers.push([op, () => clearTimeout(timer)]);
  },

  interval(op, rounds, ms, body) {
    let round = 0;
    const before = now();
    const timer = setInterval(() => {
      const beforeTurn = lastReading;
      turn(op, round, body)();
      if (++round === rounds) clearInterval(timer);
      else log('t', op, round, ms, beforeTurn, now());
    }, ms);
    log('t', op, round, ms, before, now());
    clearers.push([op, () => clearInterval(timer)]);
  },

  immediate(op, round, body) {
    const immediate = setImmediate(turn(op, round, body));
    log('i', op, round);
    clearers.push([op, () => clearImmediate(immediate)]);
  },

  file(op, round, body) {
    fs.stat(op % 2 === 0 ? __dirname : `${__dirname}/missing`, turn(op, round, body));
    log('f', op, round);
  },

  cancel(op) {
    log('c', op);
    for (const [owner, clear] of clearers) if (owner === op) clear();
  },

  block(ms) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    log('b', 0, 0, 0, 0, now());
  },
});

function runNext() {
  const filename = programs.shift();
  clearers = [];
  turn(0, 0, vm.compileFunction(fs.readFileSync(filename, 'utf8'), ['round'], { filename }))();
}

process.on('unhandledRejection', (op) => log('u', op));
process.on('beforeExit', () => {
  lines.push('');
  if (programs.length > 0) runNext();
  else fs.writeFileSync(output, lines.join('\n'));
});
runNext();
