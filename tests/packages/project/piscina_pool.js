// Between tasks, the workers wait in Atomics.wait.
const { setTimeout: sleep } = require('node:timers/promises');
const Piscina = require('piscina');

async function main() {
  const pool = new Piscina({ filename: require.resolve('./piscina_task'), minThreads: 2, maxThreads: 2 });
  for (let task = 0; task < 60; task++) {
    await pool.run(task);
    await sleep(task % 20 === 0 ? 250 : 2);
  }
  await pool.destroy();
}

main();
