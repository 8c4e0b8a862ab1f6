// Narrow screens, and fingers.
import assert from 'node:assert/strict';
import { nodeOf, screens } from './chromium.mjs';

const slices = 'canvas[aria-label="slices"]';

async function fitsTheScreen(browser) {
  await browser.evaluate("document.querySelectorAll('details').forEach((group) => (group.open = true))");
  assert.equal(await browser.evaluate('innerWidth'), screens.smallPhone.width, 'a phone zooms out of a page that is too wide');
  // Names in a flame graph and in lists of findings are cut short on purpose.
  const tooWide = await browser.evaluate(`[...document.querySelectorAll('#report *:not(.call, .call *, #finding-list *, #selected small)')]
    .filter((node) => node.scrollWidth > node.clientWidth + 1 || node.getBoundingClientRect().right > innerWidth)
    .map((node) => node.outerHTML.slice(0, 80))`);
  assert.deepEqual(tooWide, []);
  const headlines = await browser.evaluate("[...document.querySelectorAll('.head p')].map((node) => node.offsetWidth)");
  assert.ok(Math.min(...headlines) > 0.8 * screens.smallPhone.width, headlines.join());
}

async function labelsTheAxis(browser) {
  await browser.evaluate(`((context) => {
    context.fillText = (text, x) => labels.push([x, x + context.measureText(text).width]);
  })(${nodeOf('canvas[aria-label="time"]')}.getContext('2d'))`);
  for (const fragment of ['from=1&to=3.7', 'from=1.2&to=1.21', 'from=0&to=4']) {
    await browser.evaluate(`(window.labels = [], location.hash = '${fragment}')`);
    await browser.until('labels.length > 0');
    const edges = (await browser.evaluate('labels')).flat();
    assert.ok(edges.length >= 2 * 3, fragment);
    assert.deepEqual(edges, [...edges].sort((a, b) => a - b), 'no two overlap');
  }
}

async function hintsAtTouch(browser) {
  const text = await browser.evaluate('document.body.innerText');
  assert.match(text, /pinch to zoom/);
  assert.doesNotMatch(text, /wheel|Escape/);
}

async function tapsForDetails(browser) {
  const at = await browser.pointsOn(slices);
  await browser.touch([at(2.15 / 5)]);
  const { text, box } = await browser.evaluate(`((tip) =>
    ({ text: tip.hidden ? '' : tip.innerText, box: tip.getBoundingClientRect().toJSON() }))(${nodeOf('#tooltip')})`);
  assert.match(text, /^loadConfig\n300 ms from 2.00 s/);
  assert.ok(box.left >= 0 && box.right <= screens.phone.width && box.bottom < at(0).y, 'on the screen, and clear of the finger');
}

async function pinchesAndPans(browser) {
  const at = await browser.pointsOn(slices);
  // The second finger is on the row above.
  const pair = (one, other) => [{ ...at(one), id: 0 }, { ...at(other), y: at(other).y - 30, id: 1 }];
  const seconds = async () => (await browser.textOf('#range')).match(/[\d.]+(?= s)/g).map(Number);
  await browser.touch(pair(0.3, 0.7), pair(0.2, 0.8), pair(0.1, 0.9));
  const [from, to, length] = await seconds();
  assert.ok(Math.abs(length - 2.5) < 0.1 && Math.abs(from + to - 5) < 0.05, `${from} to ${to}`);
  assert.equal(await browser.evaluate(`${nodeOf('#tooltip')}.hidden && visualViewport.scale === 1`), true);

  await browser.touch([at(0.7)], [at(0.6)], [at(0.5)]);
  const panned = await seconds();
  assert.ok(Math.abs(panned[0] - from - 0.2 * length) < 0.05 && panned[2] === length, panned.join());
  assert.equal(await browser.evaluate('history.length'), 3, 'an entry for each gesture');

  const top = await browser.evaluate('scrollY');
  await browser.touch(...[0, 40, 80].map((rise) => [{ x: at(0.5).x, y: at(0.5).y - rise }]));
  await browser.until(`scrollY > ${top}`);
  assert.deepEqual(await seconds(), panned);
}

async function tapsAFinding(browser) {
  await browser.touch([(await browser.pointsOn('canvas[aria-label="findings"]'))(1.15 / 5)]);
  assert.match(await browser.textOf('#selected'), /^long callback/);
  await browser.go(-1);
}

export default [
  { page: 'incident.html', screen: screens.smallPhone, checks: [fitsTheScreen, labelsTheAxis, hintsAtTouch] },
  { page: 'profile.html', screen: screens.smallPhone, checks: [fitsTheScreen] },
  { page: 'report.html', screen: screens.smallPhone, checks: [fitsTheScreen] },
  { page: 'report.html', screen: screens.phone, checks: [tapsAFinding, tapsForDetails, pinchesAndPans] },
];
