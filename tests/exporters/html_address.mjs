// The view in the address and the history, on the page of eventful_run.hpp.
import assert from 'node:assert/strict';
import { nodeOf, screens } from './chromium.mjs';

const busyChart = '#timeline details canvas';
const opening = ['busy spin', '0 to 5.00 s (5.00 s)'];
const stall = ['long callback', '925 ms to 1.375 s (450 ms)'];

const viewOf = (browser) => browser.evaluate(`[${nodeOf('#selected strong')}.textContent.split(',')[0], ${nodeOf('#range')}.value]`);
const entries = (browser) => browser.evaluate('history.length');

async function stepsThroughTheHistory(browser) {
  assert.equal(await browser.evaluate('location.hash'), '');
  await browser.click('canvas[aria-label="findings"]', 1.15 / 5);
  await browser.press('w');
  const zoomed = await viewOf(browser);
  assert.equal(await entries(browser), 3);
  for (const [steps, expected] of [[-1, stall], [-1, opening], [2, zoomed]]) {
    await browser.go(steps);
    assert.deepEqual(await viewOf(browser), expected);
  }
}

async function makesOneEntryOfAGesture(browser) {
  const before = await entries(browser);
  await browser.press('d', 5);
  const panned = await viewOf(browser);
  const { x, y } = (await browser.pointsOn(busyChart))(0.5);
  const control = 2;
  // The times are given, so that a slow machine makes no pause between the ticks.
  const timestamp = Date.now() / 1000;
  for (let tick = 0; tick < 4; tick++)
    await browser.send('Input.dispatchMouseEvent', { type: 'mouseWheel', x, y, deltaX: 0, deltaY: -50, modifiers: control, timestamp });
  await browser.until("((fields) => fields.get('to') - fields.get('from') < 0.057)(new URLSearchParams(location.hash))");
  assert.equal(await entries(browser), before + 2);
  const zoomed = await viewOf(browser);
  await browser.reload();
  assert.deepEqual(await viewOf(browser), zoomed);
  await browser.go(-1);
  assert.deepEqual(await viewOf(browser), panned);
}

async function ignoresNonsense(browser) {
  const fragments = ['finding=99&from=70&to=80', 'finding=%&from=2&to=1', 'from=-1e999&to=Infinity', 'finding=__proto__&from=&to=x'];
  for (const fragment of fragments) {
    await browser.evaluate(`(location.hash = ${JSON.stringify(fragment)})`);
    assert.deepEqual(await viewOf(browser), opening, fragment);
  }
  await browser.evaluate("(location.hash = 'from=4&to=5')");
  assert.deepEqual(await viewOf(browser), ['busy spin', '4.00 s to 5.00 s (1.00 s)']);
}

async function opensALinkAtItsView(browser) {
  assert.deepEqual(await viewOf(browser), stall);
  assert.ok(await browser.evaluate(`${nodeOf(busyChart)}.getBoundingClientRect().bottom <= innerHeight`));
}

async function worksWithoutStorageOrHistory(browser) {
  const source = `const refuse = () => { throw new DOMException('denied', 'SecurityError'); };
    Object.defineProperty(window, 'localStorage', { get: refuse });
    history.pushState = history.replaceState = refuse;`;
  const { identifier } = await browser.send('Page.addScriptToEvaluateOnNewDocument', { source });
  await browser.reload();
  await browser.send('Page.removeScriptToEvaluateOnNewDocument', { identifier });
  const offer = await browser.textOf('#theme');
  await browser.click('#theme');
  assert.notEqual(await browser.textOf('#theme'), offer);
  await browser.click('#zoom-all');
  assert.deepEqual(await viewOf(browser), [stall[0], opening[1]]);
}

export default [
  { page: 'report.html', checks: [stepsThroughTheHistory, makesOneEntryOfAGesture, ignoresNonsense] },
  { page: 'report.html', screen: screens.laptop, fragment: '#finding=1&from=0.925&to=1.375', checks: [opensALinkAtItsView, worksWithoutStorageOrHistory] },
];
