// Reads a file over and over for a while, and prints the version of its libuv.
const fs = require('node:fs/promises');
const { deadline, onceRunning, say } = require('./common');

onceRunning(async () => {
  const passed = deadline(400);
  while (!passed()) await fs.readFile(__filename);
  say(process.versions.uv);
});
