// Pool jobs wake it thousands of times a second, but each brings data.
// finding: none
// allow: loop_saturation
// expect: /said/notes lacks is woken
const fs = require('node:fs');
const { deadline, onceRunning } = require('../common');

const file = fs.openSync('/dev/zero', 'r');
const buffer = Buffer.alloc(256);

function readOn(passed) {
  if (!passed()) fs.read(file, buffer, () => readOn(passed));
}

onceRunning(() => readOn(deadline(1600)));
