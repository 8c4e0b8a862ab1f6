// Usage: node html_in_browser.mjs PAGE PROFILE_PAGE HOSTILE_NAME.
// The pages are the HTML reports of eventful_run.hpp and profiled_run.hpp.
import assert from 'node:assert/strict';
import { Chromium } from './chromium.mjs';

const [page, profilePage, hostileName] = process.argv.slice(2);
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
  assert.ok((await textOf('#finding .flame')).includes(hostileName));
  await browser.press('n');
  assert.match(await textOf('#finding .flame'), /loadConfig/);
  assert.match(await textOf('#range'), /^1.925 s to 2.375 s/);

  await browser.click('#finding-list > :first-child');
  await browser.press('ArrowDown');
  assert.match(await textOf('#finding'), /Where the jobs came from/);
}

async function walksAFlameGraph() {
  await browser.click('#finding-list > :last-child');
  await browser.click('#finding .call');
  await browser.press('ArrowDown');
  await browser.press('ArrowDown');
  assert.match(await textOf('#finding .call-detail'), /^loadConfig.*: 300 ms, 100%/);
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

async function saysThatThereIsNoProfile() {
  assert.match(await textOf('#profile-notes'), /only stalls and spins were sampled/);
}

/** The names in one row of the profile's flame graph, from the left. */
const profileRow = (depth) => browser.evaluate(`[...document.querySelectorAll('#profile .call')]
  .filter((call) => call.offsetTop === ${depth} * 20).map((call) => call.firstChild.textContent)`);

async function search(text) {
  await browser.evaluate("document.getElementById('profile-search').select()");
  await browser.send('Input.insertText', { text });
  return textOf('#profile-matches');
}

async function startsTheProfileAtOwnCode() {
  assert.equal(await textOf('#profile-range'), '1.60 s sampled in the whole run');
  assert.equal(await textOf('#profile-notes'), '');
  assert.deepEqual(await profileRow(1), ['poll', 'check', '(phase unknown)']);
  await browser.click('#by-phase');
  assert.deepEqual(await profileRow(1), ['handler', 'handler', 'crunch', '(runtime)', '(no stack)']);
  assert.ok((await profileRow(2)).includes(hostileName));
  assert.deepEqual(await profileRow(3), ['render', 'Stringify', '(anonymous)']);
  await browser.click('#all-frames');
  assert.deepEqual(await profileRow(1), ['handler', 'crunch', 'main', '(no stack)']);
  await browser.click('#all-frames');
}

async function searchesTheProfile() {
  assert.equal(await search('RENDER'), 'Matches hold 38%, 600 ms', 'a recursion counts once');
  assert.equal(await browser.evaluate("document.querySelectorAll('.call.match').length"), 2);
  assert.equal(await search('node_modules/router'), 'Matches hold 68%, 1.08 s (68% shows only with all frames)');
  assert.equal(await search('nowhere'), 'No match');
}

async function followsTheZoomAndTheLoop() {
  await browser.click('#profile .call:nth-child(2)');
  await browser.drag(busyChart, 0.25, 0.75);
  assert.equal(await textOf('#profile-range'), '800 ms sampled from 1.00 s to 3.00 s');
  assert.match(await textOf('#profile .call-detail'), /^handler at .srv.my app.routes.js:10: 540 ms, 68%/);
  assert.equal(await search('render'), 'Matches hold 38%, 300 ms');
  await browser.evaluate("document.getElementById('profile-loop').focus()");
  await browser.send('Input.dispatchKeyEvent', { type: 'char', text: 'w' });
  assert.equal(await textOf('#profile-range'), '100 ms sampled from 1.00 s to 3.00 s');
  assert.deepEqual(await profileRow(1), ['crunch']);
}

async function listsTheHeaviest() {
  const figures = await textOf('#figures');
  assert.match(figures, /heaviest in your code[a-z]*render at view.js:3600 ms43%/);
  assert.match(figures, /heaviest packages[a-z]*.your code.1.28 s91%.*router00%1.08 s/);
  assert.equal(await browser.evaluate('document.images.length'), 0);
}

function keptToItself(opened) {
  const complaints = ['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded', 'Page.javascriptDialogOpening'];
  assert.deepEqual(browser.events.filter(({ method }) => complaints.includes(method)).map(JSON.stringify), []);
  const requests = browser.events.filter(({ method }) => method === 'Network.requestWillBeSent');
  assert.deepEqual(requests.map(({ params }) => params.request.url.split('/').at(-1)), [opened]);
}

const checks = {
  [page]: [namesStayText, zoomsByMouseAndKeyboard, selectsFindings, walksAFlameGraph, followsTheTheme, saysThatThereIsNoProfile],
  [profilePage]: [startsTheProfileAtOwnCode, searchesTheProfile, followsTheZoomAndTheLoop, listsTheHeaviest],
};

try {
  for (const [opened, list] of Object.entries(checks)) {
    browser.events.length = 0;
    await browser.open(opened);
    for (const check of [keptToItself, ...list, keptToItself]) await check(opened);
  }
} finally {
  await browser.close();
}
