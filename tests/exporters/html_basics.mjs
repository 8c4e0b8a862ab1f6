// The page of eventful_run.hpp, with a mouse and a keyboard.
import assert from 'node:assert/strict';

const busyChart = '#timeline details canvas';
const picture = (browser) => browser.evaluate(`document.querySelector('${busyChart}').toDataURL()`);

async function namesStayText(browser, hostileName) {
  assert.match(await browser.textOf('#verdict .label'), /^SPIN/);
  for (const place of ['#command', '#verdict', '#finding-list', '#figures', '#plain'])
    assert.ok((await browser.textOf(place)).includes(hostileName.slice(0, 17)), place);
  assert.equal(await browser.evaluate('document.images.length'), 0);
  assert.equal(await browser.evaluate("document.getElementById('plain').hidden"), true);
}

async function zoomsByMouseAndKeyboard(browser) {
  const whole = await picture(browser);
  assert.equal(await browser.textOf('#range'), '0 to 5.00 s (5.00 s)');
  await browser.drag(busyChart, 0.2, 0.4);
  assert.equal(await browser.textOf('#range'), '1.00 s to 2.00 s (1.00 s)');
  assert.notEqual(await picture(browser), whole);
  assert.equal(await browser.textOf('#timeline details small'), '30% in view');
  await browser.press('w');
  await browser.press('ArrowRight');
  assert.equal(await browser.textOf('#range'), '1.350 s to 1.850 s (500 ms)');
  await browser.press('0');
  assert.equal(await picture(browser), whole);
}

async function selectsFindings(browser, hostileName) {
  await browser.click('canvas[aria-label="findings"]', 1.15 / 5);
  assert.match(await browser.textOf('#finding .head'), /long callback/);
  assert.match(await browser.textOf('#finding-list [aria-selected="true"]'), /long callback/);
  assert.ok((await browser.textOf('#finding .flame')).includes(hostileName));
  await browser.press('n');
  assert.match(await browser.textOf('#finding .flame'), /loadConfig/);
  assert.match(await browser.textOf('#range'), /^1.925 s to 2.375 s/);

  await browser.click('#finding-list > :first-child');
  await browser.press('ArrowDown');
  assert.match(await browser.textOf('#finding'), /Where the jobs came from/);
}

async function walksAFlameGraph(browser) {
  await browser.click('#finding-list > :last-child');
  await browser.click('#finding .call');
  await browser.press('ArrowDown');
  await browser.press('ArrowDown');
  assert.match(await browser.textOf('#finding .call-detail'), /^loadConfig.*: 300 ms, 100%/);
  await browser.press('Enter');
  assert.equal(await browser.evaluate("document.querySelectorAll('.call.above').length"), 2);
}

async function followsTheTheme(browser) {
  const background = () => browser.evaluate('getComputedStyle(document.body).backgroundColor');
  const [light, lightChart] = [await background(), await picture(browser)];
  await browser.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value: 'dark' }] });
  assert.notEqual(await background(), light);
  assert.notEqual(await picture(browser), lightChart);
  await browser.click('#theme');
  assert.equal(await background(), light);
  await browser.reload();
  assert.equal(await background(), light, 'the choice outlasts the page');
}

async function givesNoTimeOfDayWithoutAClock(browser) {
  assert.doesNotMatch(await browser.evaluate('document.body.innerText'), /\d\d:\d\d:\d\d|recorded from/);
}

async function saysThatThereIsNoProfile(browser) {
  assert.match(await browser.textOf('#profile-notes'), /only stalls and spins were sampled/);
}

export default [{
  page: 'report.html',
  checks: [
    namesStayText, zoomsByMouseAndKeyboard, selectsFindings, walksAFlameGraph, followsTheTheme, givesNoTimeOfDayWithoutAClock,
    saysThatThereIsNoProfile,
  ],
}];
