// Drives a headless Chromium through the DevTools protocol, on a pipe.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

// Its sandbox does not run as root. The resolver rule keeps the browser itself off the network.
const flags = [
  '--headless', '--no-sandbox', '--disable-gpu', '--disable-dev-shm-usage', '--remote-debugging-pipe', '--no-first-run',
  '--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND', '--no-proxy-server',
];

const patienceMs = 10_000;

export const screens = {
  desktop: { width: 1280, height: 900, mobile: false },
  laptop: { width: 1366, height: 650, mobile: false },
  phone: { width: 412, height: 800, mobile: true },
  smallPhone: { width: 320, height: 640, mobile: true },
};

/** An expression for the first element that matches. */
export const nodeOf = (selector) => `document.querySelector(${JSON.stringify(selector)})`;

export class Chromium {
  /** Every event that the page has sent. */
  events = [];
  #profile = mkdtempSync(join(tmpdir(), 'loopscope-chromium-'));
  #process = spawn('chromium', [...flags, `--user-data-dir=${this.#profile}`, 'about:blank'], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
  });
  #replies = [];
  #onLoad;
  #session;

  constructor() {
    let unread = '';
    this.#process.stdio[4].setEncoding('utf8').on('data', (text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
  }

  #receive(message) {
    if ('id' in message) return this.#replies[message.id](message);
    this.events.push(message);
    if (message.method === 'Page.loadEventFired') this.#onLoad?.();
    if (message.method === 'Page.javascriptDialogOpening') this.send('Page.handleJavaScriptDialog', { accept: false });
  }

  async send(method, params = {}) {
    const { error, result } = await new Promise((resolve) => {
      const id = this.#replies.push(resolve) - 1;
      this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
    });
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** Always loads the page anew, as a link from elsewhere does. */
  async open(file, screen = screens.desktop, fragment = '') {
    if (!this.#session) {
      const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });
      this.#session = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
      for (const domain of ['Page', 'Runtime', 'Log', 'Network']) await this.send(`${domain}.enable`);
    }
    await this.#load('Page.navigate', { url: 'about:blank' });
    await this.send('Emulation.setDeviceMetricsOverride', { ...screen, deviceScaleFactor: 1 });
    await this.send('Emulation.setTouchEmulationEnabled', { enabled: screen.mobile, maxTouchPoints: 2 });
    await this.#load('Page.navigate', { url: pathToFileURL(file).href + fragment });
    await this.send('Page.resetNavigationHistory');
  }

  reload() {
    return this.#load('Page.reload');
  }

  async #load(method, params) {
    const loaded = new Promise((resolve) => (this.#onLoad = resolve));
    await this.send(method, params);
    await loaded;
  }

  /** Back or forward in the history. */
  async go(steps) {
    await this.evaluate(`new Promise((resolve) => (addEventListener('popstate', () => resolve(), { once: true }), history.go(${steps})))`);
  }

  /** Evaluates it in the page, once what is due has been drawn. */
  async evaluate(expression) {
    const { result, exceptionDetails } = await this.send('Runtime.evaluate', {
      expression: `new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame)).then(() => ${expression})`,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async until(expression) {
    for (const deadline = Date.now() + patienceMs; !(await this.evaluate(expression)); )
      if (Date.now() > deadline) throw new Error(`Never true: ${expression}`);
  }

  textOf(selector) {
    return this.evaluate(`${nodeOf(selector)}.textContent`);
  }

  /** Scrolls to an element. Returns what gives the point at a share of its width. */
  async pointsOn(selector) {
    const node = nodeOf(selector);
    const box = await this.evaluate(`(${node}.scrollIntoView({ block: 'center' }), new Promise(requestAnimationFrame))
      .then(() => ${node}.getBoundingClientRect().toJSON())`);
    return (share) => ({ x: box.x + share * box.width, y: box.y + box.height / 2 });
  }

  async press(key, repeats = 0) {
    for (let count = 0; count <= repeats; count++)
      await this.send('Input.dispatchKeyEvent', { type: 'keyDown', key, text: key === 'Enter' ? '\r' : undefined, autoRepeat: count > 0 });
    await this.send('Input.dispatchKeyEvent', { type: 'keyUp', key });
  }

  async hover(selector, share) {
    await this.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...(await this.pointsOn(selector))(share) });
  }

  /** Presses at one share of an element's width and lets go at another. */
  async drag(selector, fromShare, toShare) {
    const at = await this.pointsOn(selector);
    for (const [type, share] of [['mousePressed', fromShare], ['mouseMoved', toShare], ['mouseReleased', toShare]])
      await this.send('Input.dispatchMouseEvent', { type, ...at(share), button: 'left', clickCount: 1 });
  }

  /** Each of `moments` has a point for each finger. They come down at the first, and lift after the last. */
  async touch(...moments) {
    for (const [index, touchPoints] of moments.entries())
      await this.send('Input.dispatchTouchEvent', { type: index === 0 ? 'touchStart' : 'touchMove', touchPoints });
    await this.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  }

  click(selector, share = 0.5) {
    return this.drag(selector, share, share);
  }

  async close() {
    const exited = once(this.#process, 'exit');
    this.#session = undefined;
    this.send('Browser.close');
    await exited;
    rmSync(this.#profile, { recursive: true, force: true, maxRetries: 5 });
  }
}
