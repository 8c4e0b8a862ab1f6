// Usage: node html_in_browser.mjs PAGE HOSTILE_NAME. PAGE is the HTML report of eventful_run.hpp.
import assert from 'node:assert/strict';
import { Chromium } from './chromium.mjs';

const [page, hostileName] = process.argv.slice(2);
const browser = new Chromium();
const textOf = (selector) => browser.evaluate(`document.querySelector(${JSON.stringify(selector)}).textContent`);
const busyChart = '#timeline details canvas';
const picture = () => browser.evaluate(`document.querySelector('${busyChart}').toDataURL()`);

async function namesStayText() {
  assert.match(await textOf('#verdict .label'), /^SPIN/);
  for (const place of ['#command', '#verdict', '#finding-list', '#figures', '#plain'])
    assert.ok((await textOf(place)).includes(hostileName.slice(0, 17)), place);
  assert.equal(await browser.evaluate('document.images.length'), 0);
  assert.equal(await browser.evaluate("document.getElementById('plain').hidden"), true);
}

async function zoomsByMouseAndKeyboard() {
  const whole = await picture();
  assert.equal(await textOf('#range'), '0 to 5.00 s (5.00 s)');
  await browser.drag(busyChart, 0.2, 0.4);
  assert.equal(await textOf('#range'), '1.00 s to 2.00 s (1.00 s)');
  assert.notEqual(await picture(), whole);
  assert.equal(await textOf('#timeline details small'), '30% of the view');
  await browser.press('w');
  await browser.press('ArrowRight');
  assert.equal(await textOf('#range'), '1.350 s to 1.850 s (500 ms)');
  await browser.press('0');
  assert.equal(await picture(), whole);
}

async function selectsFindings() {
  await browser.click('canvas[aria-label="findings"]', 1.15 / 5);
  assert.match(await textOf('#finding .head'), /long callback/);
  assert.match(await textOf('#finding-list [aria-selected="true"]'), /long callback/);
  assert.ok((await textOf('.flame')).includes(hostileName));
  await browser.press('n');
  assert.match(await textOf('.flame'), /loadConfig/);
  assert.match(await textOf('#range'), /^1.925 s to 2.375 s/);

  await browser.click('#finding-list > :first-child');
  await browser.press('ArrowDown');
  assert.match(await textOf('#finding'), /Where the jobs came from/);
}

async function walksAFlameGraph() {
  await browser.click('#finding-list > :last-child');
  await browser.click('.call');
  await browser.press('ArrowDown');
  await browser.press('ArrowDown');
  assert.match(await textOf('.call-detail'), /^loadConfig.*: 300 ms, 100%/);
  await browser.press('Enter');
  assert.equal(await browser.evaluate("document.querySelectorAll('.call.above').length"), 2);
}

async function followsTheTheme() {
  const background = () => browser.evaluate('getComputedStyle(document.body).backgroundColor');
  const [light, lightChart] = [await background(), await picture()];
  await browser.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value: 'dark' }] });
  assert.notEqual(await background(), light);
  assert.notEqual(await picture(), lightChart);
  await browser.click('#theme');
  assert.equal(await background(), light);
}

function keptToItself() {
  const complaints = ['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded', 'Page.javascriptDialogOpening'];
  assert.deepEqual(browser.events.filter(({ method }) => complaints.includes(method)).map(JSON.stringify), []);
  const requests = browser.events.filter(({ method }) => method === 'Network.requestWillBeSent');
  assert.deepEqual(requests.map(({ params }) => params.request.url.split('/').at(-1)), [page]);
}

try {
  await browser.open(page);
  const checks = [keptToItself, namesStayText, zoomsByMouseAndKeyboard, selectsFindings, walksAFlameGraph, followsTheTheme];
  for (const check of [...checks, keptToItself]) await check();
} finally {
  await browser.close();
}
