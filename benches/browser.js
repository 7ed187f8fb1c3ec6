// Chromium over the DevTools protocol. Playwright would copy every WebSocket frame out of the page, which would
// penalize the target that sends the most data.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { launchOptions } from "../tests/support/browser.js";
import { probe } from "./probe.js";

const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--window-size=1440,1040",
  "--lang=en-US",
  "--no-first-run",
  "--disable-gpu",
  "--disable-extensions",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];
const KEY_CODES = { "\r": 13, "\x03": 67, "\x15": 85 };

export class Browser {
  #pending = new Map();
  #lastId = 0;

  /** It runs in the grid's account, and so ends with the grid. */
  static async start(grid) {
    const browser = new Browser();
    const args = [...FLAGS, ...launchOptions.args, `--user-data-dir=${join(grid.root, "browser")}`, "about:blank"];
    const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
    browser.process = spawn(launchOptions.executablePath, args, { env: grid.env, stdio });
    await once(browser.process, "spawn");
    browser.#listen();
    await browser.newTab();
    return browser;
  }

  #listen() {
    let unread = "";
    const [, , , input, output] = this.process.stdio;
    for (const pipe of [input, output]) pipe.on("error", () => {});
    output.setEncoding("utf8").on("data", (chunk) => {
      const messages = (unread + chunk).split("\0");
      unread = messages.pop();
      for (const message of messages.map((text) => JSON.parse(text))) this.#pending.get(message.id)?.(message);
    });
  }

  async send(method, params = {}) {
    const id = ++this.#lastId;
    const sessionId = method.startsWith("Target.") ? undefined : this.sessionId;
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    const { result, error } = await new Promise((resolve) => this.#pending.set(id, resolve));
    this.#pending.delete(id);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** Replaces the tab with one that has an empty cache. */
  async newTab() {
    if (this.context) await this.send("Target.disposeBrowserContext", this.context);
    this.context = await this.send("Target.createBrowserContext");
    const target = await this.send("Target.createTarget", { url: "about:blank", ...this.context });
    this.sessionId = (await this.send("Target.attachToTarget", { ...target, flatten: true })).sessionId;
    await this.send("Page.enable");
    await this.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    await this.send("Emulation.setDeviceMetricsOverride", {
      width: 1440,
      height: 900,
      deviceScaleFactor: 1,
      mobile: false,
    });
    await this.beforeEachPage(`(${probe})()`);
  }

  beforeEachPage(source) {
    return this.send("Page.addScriptToEvaluateOnNewDocument", { source });
  }

  /** Opens a page of `count` terminals. Resolves to the time from navigating until each shows `text`. */
  async open(target, count, text = "$") {
    await this.send("Page.navigate", { url: await target.preparePage(count, this) });
    return this.call("waitForLoad", count, text);
  }

  /** Calls a function of probe.js. */
  call(name, ...args) {
    return this.evaluate(`bench.${name}(...${JSON.stringify(args)})`);
  }

  async evaluate(expression) {
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
      expression,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  /** Presses a key, and resolves to the time until a frame shows `ending` left of the cursor. */
  async press(key, ending) {
    await this.call("expect", ending);
    const windowsVirtualKeyCode = KEY_CODES[key] ?? key.toUpperCase().charCodeAt(0);
    const isControl = key < " " && key !== "\r";
    const name = key === "\r" ? "Enter" : String.fromCharCode(windowsVirtualKeyCode).toLowerCase();
    const event = { key: name, windowsVirtualKeyCode, modifiers: isControl ? 2 : 0 };
    await this.send("Input.dispatchKeyEvent", { type: "keyDown", ...event, text: isControl ? undefined : key });
    const delay = await this.call("delay");
    await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
    return delay;
  }

  /** Returns the pids of this browser and its descendants. */
  listPids(grid) {
    const processes = grid.processes();
    const descendants = new Set([this.process.pid]);
    for (const pid of descendants)
      for (const child of processes.filter(({ parent }) => parent === pid)) descendants.add(child.pid);
    return [...descendants];
  }
}
