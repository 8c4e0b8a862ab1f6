// The page of incident_run.hpp, exported in Central Europe and read on a low screen.
import assert from 'node:assert/strict';
import { nodeOf, screens } from './chromium.mjs';

const row = (label) => `#timeline canvas[aria-label="${label}"]`;
const textsOf = (browser, selector) => browser.evaluate(`[...document.querySelectorAll('${selector}')].map((node) => node.textContent)`);

async function tooltipAt(browser, label, share) {
  await browser.hover(row(label), share);
  return browser.evaluate(`${nodeOf('#tooltip')}.innerText`);
}

async function givesTheTimeOfDayOfTheExport(browser) {
  assert.equal(await browser.textOf('#recorded'), 'recorded from 2023-03-26 01:59:58.250 CET');
  assert.equal(await browser.textOf('#range-clock'), '01:59:58.250 CET to 03:00:02.250 CEST');
  const list = await browser.textOf('#finding-list');
  assert.match(list, /began by 01:59:56.250 CET/);
  assert.match(list, /at 500 ms, 01:59:58.750 CET/);
  assert.match(await tooltipAt(browser, 'findings', 0.6 / 4), /from 500 ms\n01:59:58.750 CET$/);
  assert.match(await tooltipAt(browser, 'busy, by phase', 3.3 / 4), /\n03:00:01.5\d\d CEST$/);
}

async function figuresAgree(browser) {
  const lengths = (await textsOf(browser, '#finding-list strong')).map((name) => name.split(', ')[1]);
  assert.ok(lengths.includes('at least 2.30 s') && lengths.includes('~300 ms'), lengths.join());
  await browser.click('#finding-list > :first-child');
  for (const length of lengths) {
    assert.ok((await browser.textOf('#finding .head p')).endsWith(` for ${length}`), length);
    await browser.press('ArrowDown');
  }
  await browser.click('#zoom-all');
  const [, busy] = (await browser.textOf('#timeline summary')).match(/(~\d+%) busy/);
  assert.ok((await textsOf(browser, '#timeline details:first-of-type small')).includes(`${busy} in view`));
  assert.doesNotMatch(await browser.textOf('#report'), /~[<>]/);
  assert.match(await tooltipAt(browser, 'busy, by phase', 3.95 / 4), /^~0% busy/);
}

async function glossesRawNames(browser) {
  assert.match(await browser.textOf('#timeline .legend'), /timers \(timer callbacks\)/);
  assert.match(await browser.textOf('#figures'), /poll_waitasleep, waiting for work/);
  assert.match(await tooltipAt(browser, 'slices', 0.1 / 4), /^timers\ntimer callbacks\n300 ms/);
}

async function hidesTheTooltipOnAKey(browser) {
  await browser.click(row('slices'), 0.1 / 4);
  await browser.hover(row('slices'), 0.2 / 4);
  assert.equal(await browser.evaluate(`${nodeOf('#tooltip')}.hidden`), false);
  await browser.press('w');
  assert.equal(await browser.evaluate(`${nodeOf('#tooltip')}.hidden && ${nodeOf('#band')}.hidden`), true);
  await browser.press('0');
}

/** The share of a row's middle column that has a strong colour. */
const filledShare = (browser, label) => browser.evaluate(`((canvas) => {
  // Chromium warns of a canvas that is read twice, so this reads a copy.
  const copy = new OffscreenCanvas(1, canvas.height).getContext('2d');
  copy.drawImage(canvas, -Math.floor(canvas.width / 2), 0);
  const { data } = copy.getImageData(0, 0, 1, canvas.height);
  return data.filter((_, index) => index % 4 === 0 && data[index + 2] - data[index] > 40).length / canvas.height;
})(${nodeOf(row(label))})`);

async function drawsASampledStretchAsItsShare(browser) {
  assert.match(await browser.evaluate(`${nodeOf('#timeline')}.parentNode.innerText`), /Hatched stretches were sampled/);
  assert.match(await tooltipAt(browser, 'slices', 3.75 / 4), /^timers \(estimated\)\ntimer callbacks\n~290 ms/);
  for (const fragment of ['from=3.01&to=3.6', 'from=3.3&to=3.3001']) {
    await browser.evaluate(`(location.hash = '${fragment}')`);
    assert.match(await tooltipAt(browser, 'sampled', 0.5), /^sampled: ~9% busy/);
    assert.match(await tooltipAt(browser, 'slices', 0.5), /^No slice/);
    assert.ok(Math.abs((await filledShare(browser, 'busy, by phase')) - 0.09) < 0.03);
  }
}

/** The open lanes that are wholly on the screen, and clear of the ruler. */
const lanesInSight = (browser) => browser.evaluate(`[...document.querySelectorAll('#timeline details[open]')].filter((lane) => {
  const { top, bottom } = lane.getBoundingClientRect();
  return top >= ${nodeOf('#ruler')}.getBoundingClientRect().bottom - 1 && bottom <= innerHeight + 1;
}).map((lane) => lane.firstChild.textContent).join()`);

const isInSight = (browser, selector) =>
  browser.evaluate(`(({ top, bottom }) => top >= 0 && bottom <= innerHeight)(${nodeOf(selector)}.getBoundingClientRect())`);

async function showsAFindingsLane(browser) {
  await browser.click('#verdict button');
  assert.match(await lanesInSight(browser), /main loop/);
  const also = (await textsOf(browser, '#verdict .statement')).findLastIndex((text) => /^Also.*tid \d+/.test(text));
  const line = `#verdict .statement:nth-child(${also + 1})`;
  const [, tid, worker] = (await browser.textOf(line)).match(/tid (\d+).*(work\d)/);
  await browser.click(`${line} button`);
  assert.match(await lanesInSight(browser), new RegExp(`worker loop ${tid}`));

  await browser.click(`${line} button + button`);
  assert.ok((await browser.textOf('#finding .where')).includes(worker));
  assert.ok(await isInSight(browser, '#finding .head'));
  await browser.click(`${line} + * button`);
  assert.ok(await isInSight(browser, '#findings-heading'), 'the line that counts the rest leads to the list');
}

async function showsWhatAClickOnABarDid(browser) {
  await browser.click('#zoom-all');
  await browser.click(row('findings'), 2.3 / 4);
  assert.match(await browser.textOf('#selected'), /240 ms.*work6/);
  assert.ok(await isInSight(browser, '#selected'));
  assert.match(await lanesInSight(browser), /worker loop 56/);
}

export default [{
  page: 'incident.html',
  screen: screens.laptop,
  checks: [
    givesTheTimeOfDayOfTheExport, figuresAgree, glossesRawNames, hidesTheTooltipOnAKey, drawsASampledStretchAsItsShare,
    showsAFindingsLane, showsWhatAClickOnABarDid,
  ],
}];
