const fs = require('node:fs');

// Whether a probe's breakpoint is in this process's code: its files then differ from what is mapped.
function isProbed() {
  const memory = fs.openSync('/proc/self/mem', 'r');
  const code = /^(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(\/.*)\n(?:[A-Z].*\n)*?Anonymous: +[1-9]/gm;
  const found = [...fs.readFileSync('/proc/self/smaps', 'utf8').matchAll(code)].some(([, start, end, offset, path]) => {
    const mapped = Buffer.alloc(parseInt(end, 16) - parseInt(start, 16));
    fs.readSync(memory, mapped, 0, mapped.length, BigInt(`0x${start}`));
    const stored = fs.readFileSync(path).subarray(parseInt(offset, 16)).subarray(0, mapped.length);
    return !stored.equals(mapped.subarray(0, stored.length));
  });
  fs.closeSync(memory);
  return found;
}

module.exports = { isProbed };
