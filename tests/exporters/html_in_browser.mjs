// Usage: node html_in_browser.mjs HOSTILE_NAME, in a folder with report.html, profile.html and incident.html.
// Those are the HTML reports of eventful_run.hpp, profiled_run.hpp and incident_run.hpp.
import assert from 'node:assert/strict';
import { Chromium } from './chromium.mjs';
import address from './html_address.mjs';
import basics from './html_basics.mjs';
import incident from './html_incident.mjs';
import phone from './html_phone.mjs';
import profile from './html_profile.mjs';

const [hostileName] = process.argv.slice(2);
const browser = new Chromium();

function keptToItself(page) {
  const complaints = ['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded', 'Page.javascriptDialogOpening'];
  assert.deepEqual(browser.events.filter(({ method }) => complaints.includes(method)).map(JSON.stringify), []);
  const requests = browser.events.filter(({ method }) => method === 'Network.requestWillBeSent');
  assert.deepEqual(new Set(requests.map(({ params }) => params.request.url.split('/').at(-1))), new Set([page]));
}

try {
  // The checks of one visit run in order, each on the page as the last one left it.
  for (const { page, screen, fragment, checks } of [...basics, ...profile, ...incident, ...phone, ...address]) {
    browser.events.length = 0;
    await browser.open(page, screen, fragment);
    keptToItself(page);
    for (const check of checks) await check(browser, hostileName);
    keptToItself(page);
  }
} finally {
  await browser.close();
}
