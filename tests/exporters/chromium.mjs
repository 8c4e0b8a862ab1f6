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

  async open(file, width = 1280, height = 900) {
    if (!this.#session) {
      const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });
      this.#session = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
      for (const domain of ['Page', 'Runtime', 'Log', 'Network']) await this.send(`${domain}.enable`);
    }
    await this.send('Emulation.setDeviceMetricsOverride', { width, height, deviceScaleFactor: 1, mobile: false });
    const loaded = new Promise((resolve) => (this.#onLoad = resolve));
    await this.send('Page.navigate', { url: pathToFileURL(file).href });
    await loaded;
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

  async press(key) {
    await this.send('Input.dispatchKeyEvent', { type: 'keyDown', key, text: key === 'Enter' ? '\r' : undefined });
    await this.send('Input.dispatchKeyEvent', { type: 'keyUp', key });
  }

  /** Presses at one share of an element's width and lets go at another. */
  async drag(selector, fromShare, toShare) {
    const node = `document.querySelector(${JSON.stringify(selector)})`;
    const box = await this.evaluate(`(${node}.scrollIntoView({ block: 'center' }), ${node}.getBoundingClientRect().toJSON())`);
    for (const [type, share] of [['mousePressed', fromShare], ['mouseMoved', toShare], ['mouseReleased', toShare]]) {
      const place = { x: box.x + share * box.width, y: box.y + box.height / 2 };
      await this.send('Input.dispatchMouseEvent', { type, ...place, button: 'left', clickCount: 1 });
    }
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
