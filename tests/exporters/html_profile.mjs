// "Where the time goes", on the page of profiled_run.hpp.
import assert from 'node:assert/strict';

const busyChart = '#timeline details canvas';

/** The names in one row of the profile's flame graph, from the left. */
const profileRow = (browser, depth) => browser.evaluate(`[...document.querySelectorAll('#profile .call')]
  .filter((call) => call.offsetTop === ${depth} * 20).map((call) => call.firstChild.textContent)`);

async function search(browser, text) {
  await browser.evaluate("document.getElementById('profile-search').select()");
  await browser.send('Input.insertText', { text });
  return browser.textOf('#profile-matches');
}

async function startsTheProfileAtOwnCode(browser, hostileName) {
  assert.equal(await browser.textOf('#profile-range'), '1.60 s sampled in the whole run');
  assert.equal(await browser.textOf('#profile-notes'), '');
  assert.deepEqual(await profileRow(browser, 1), ['poll', 'check', '(phase unknown)']);
  await browser.click('#by-phase');
  assert.deepEqual(await profileRow(browser, 1), ['handler', 'handler', 'crunch', '(runtime)', '(no stack)']);
  assert.ok((await profileRow(browser, 2)).includes(hostileName));
  assert.deepEqual(await profileRow(browser, 3), ['render', 'Stringify', '(anonymous)']);
  await browser.click('#all-frames');
  assert.deepEqual(await profileRow(browser, 1), ['handler', 'crunch', 'main', '(no stack)']);
  await browser.click('#all-frames');
}

async function searchesTheProfile(browser) {
  assert.equal(await search(browser, 'RENDER'), 'Matches hold 38%, 600 ms', 'a recursion counts once');
  assert.equal(await browser.evaluate("document.querySelectorAll('.call.match').length"), 2);
  assert.equal(await search(browser, 'node_modules/router'), 'Matches hold 68%, 1.08 s (68% shows only with all frames)');
  assert.equal(await search(browser, 'nowhere'), 'No match');
}

async function followsTheZoomAndTheLoop(browser) {
  await browser.click('#profile .call:nth-child(2)');
  await browser.drag(busyChart, 0.25, 0.75);
  assert.equal(await browser.textOf('#profile-range'), '800 ms sampled from 1.00 s to 3.00 s');
  assert.match(await browser.textOf('#profile .call-detail'), /^handler at .srv.my app.routes.js:10: 540 ms, 68%/);
  assert.equal(await search(browser, 'render'), 'Matches hold 38%, 300 ms');
  await browser.evaluate("document.getElementById('profile-loop').focus()");
  await browser.send('Input.dispatchKeyEvent', { type: 'char', text: 'w' });
  assert.equal(await browser.textOf('#profile-range'), '100 ms sampled from 1.00 s to 3.00 s');
  assert.deepEqual(await profileRow(browser, 1), ['crunch']);
}

async function listsTheHeaviest(browser) {
  const figures = await browser.textOf('#figures');
  assert.match(figures, /heaviest in your code[a-z]*render at view.js:3600 ms43%/);
  assert.match(figures, /heaviest packages[a-z]*.your code.1.28 s91%.*router00%1.08 s/);
  assert.equal(await browser.evaluate('document.images.length'), 0);
}

export default [{ page: 'profile.html', checks: [startsTheProfileAtOwnCode, searchesTheProfile, followsTheZoomAndTheLoop, listsTheHeaviest] }];
