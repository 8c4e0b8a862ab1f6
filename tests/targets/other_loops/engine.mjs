// For Bun and Deno. The argument says what it does between two idle spells: stall, hang or nothing.
import process from 'node:process';

setTimeout(() => {
  const end = Date.now() + ({ stall: 300, hang: 60000 }[process.argv[2]] ?? 0);
  console.log('begun');
  while (Date.now() < end);
  setTimeout(() => {}, 400);
}, 250);
