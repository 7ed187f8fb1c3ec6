// The benchmark targets: agentgrid and ttyd behind one interface, each in a scratch account of its own.
import { execFileSync, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { get } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { TestServer } from "../tests/support/grid.js";
import { FRAME } from "../tests/support/stream.js";
import { WebSocket } from "./util.js";

const SIZE = { cols: 120, rows: 40 };

/** A shell at the other end of a connection. It searches the output without emulating a terminal. */
export class Shell extends EventEmitter {
  constructor(type) {
    super();
    this.type = type;
  }

  receive(data) {
    this.emit("data", data);
  }

  waitForText(text) {
    let tail = Buffer.alloc(0);
    return new Promise((resolve) => {
      const onData = (data) => {
        const boundary = Buffer.concat([tail, data.subarray(0, text.length)]);
        tail = data.length < text.length ? boundary.subarray(-text.length) : data.subarray(-text.length);
        if (!boundary.includes(text) && !data.includes(text)) return;
        this.off("data", onData);
        resolve();
      };
      this.on("data", onData);
    });
  }
}

class BenchmarkTarget {
  sockets = [];

  async connect(path, protocol) {
    const socket = new WebSocket(this.url.replace("http", "ws") + path, protocol, { origin: this.url });
    this.sockets.push(socket);
    await once(socket, "open");
    // The server is killed without a close handshake.
    return socket.on("error", () => {});
  }

  /** Returns the pids of the target's processes, excluding the programs in its terminals. */
  listPids() {
    const commandPattern = /^(\S*\/)?(agentgrid|ttyd|tmux)\b/;
    return this.grid.processes().flatMap(({ pid, command }) => (commandPattern.test(command) ? [pid] : []));
  }

  async stopServer() {
    const ended = once(this.server, "exit");
    this.server.kill("SIGKILL");
    await ended;
  }

  close() {
    for (const socket of this.sockets) socket.terminate();
    this.grid.close();
  }
}

class Agentgrid extends BenchmarkTarget {
  isAgentgrid = true;
  #shells = [];

  static async start(profile, serveArgs) {
    const target = new Agentgrid();
    const grid = await TestServer.start({ serveArgs, serve: false });
    grid.binary = join(import.meta.dirname, `../target/${profile}/agentgrid`);
    await grid.serve();
    return Object.assign(target, { grid, serveArgs, url: grid.url, server: grid.server });
  }

  startServer() {
    const args = ["serve", "--no-open", "--port", `${this.grid.port}`, ...this.serveArgs];
    this.server = spawn(this.grid.binary, args, { cwd: this.grid.repo, env: this.grid.env, stdio: "ignore" });
  }

  /** All shells share one socket, as the tiles of a page do. */
  async openStream() {
    if (this.socket) return this.socket;
    this.socket = await this.connect("/api/stream");
    this.#send({ type: "hello", token: this.grid.token });
    return this.socket.on("message", (data, binary) => {
      if (!binary) return;
      const channel = data.readUInt32BE(1);
      this.#shells[channel].receive(data.subarray(5));
      if (data[0] !== FRAME.resize) this.#acknowledge(channel);
    });
  }

  /** Like the page, it sends acknowledgements together. */
  #acknowledge(channel) {
    const shell = this.#shells[channel];
    shell.unacknowledged = (shell.unacknowledged ?? 0) + 1;
    if (shell.unacknowledged > 1) return;
    setTimeout(() => {
      this.#send({ type: "ack", channel, frames: shell.unacknowledged });
      shell.unacknowledged = 0;
    }, 5);
  }

  #send(message) {
    this.socket.send(JSON.stringify(message));
  }

  async openShell({ focused = false, ...fields } = {}) {
    const socket = await this.openStream();
    const session = await this.grid.start({ worktree: false, size: SIZE, ...fields });
    const channel = this.#shells.length;
    const header = Buffer.alloc(5, FRAME.keys);
    header.writeUInt32BE(channel, 1);
    const shell = new Shell((keys) => socket.send(Buffer.concat([header, Buffer.from(keys)])));
    this.#shells.push(shell);
    this.#send({ type: "watch", channel, session: session.id });
    if (focused) this.#send({ type: "focus", channel, focused });
    await shell.waitForText("$");
    return shell;
  }

  /** Ensures that there are `count` terminals, and returns the URL of a page with them. */
  async preparePage(count, browser) {
    const missing = count - (await this.grid.sessions()).length;
    for (let remaining = missing; remaining > 0; remaining--) await this.grid.start({ worktree: false });
    await browser.beforeEachPage(
      `localStorage["agentgrid.token"] = ${JSON.stringify(JSON.stringify(this.grid.token))}`,
    );
    return this.url;
  }
}

class Ttyd extends BenchmarkTarget {
  static async start(command) {
    const target = new Ttyd();
    const grid = await TestServer.start({ serve: false });
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    probe.close();
    grid.write(".tmux.conf", "set -g status off\nset -g history-limit 10000\nset -g escape-time 0\n");
    Object.assign(target, { grid, command, port, url: `http://127.0.0.1:${port}` });
    target.program = execFileSync("sh", ["-c", "command -v ttyd"], { encoding: "utf8" }).trim();
    target.startServer();
    await waitForHttpOk(target.url);
    return target;
  }

  startServer() {
    // Without a graphics card the DOM renderer is the faster one, and the one that agentgrid picks.
    const client = ["rendererType=dom", "scrollback=10000", "disableLeaveAlert=true"].flatMap((option) => [
      "-t",
      option,
    ]);
    const args = ["-W", "-O", "-i", "127.0.0.1", "-p", `${this.port}`, "-d", "0", ...client, ...this.command];
    this.server = spawn(this.program, args, { cwd: this.grid.repo, env: this.grid.env, stdio: "ignore" });
  }

  async openShell() {
    const socket = await this.connect("/ws", "tty");
    const shell = new Shell((keys) => socket.send(Buffer.from(`0${keys}`)));
    socket.on("message", (data) => data[0] === "0".charCodeAt(0) && shell.receive(data.subarray(1)));
    socket.send(JSON.stringify({ AuthToken: "", columns: SIZE.cols, rows: SIZE.rows }));
    await shell.waitForText("$");
    return shell;
  }

  /** Several terminals are frames in a grid. */
  async preparePage(count, browser) {
    if (count === 1) return this.url;
    const width = Math.floor(100 / Math.ceil(Math.sqrt(count)));
    const frame = `<iframe src="/" style="border:0;float:left;width:${width}vw;height:${width}vh"></iframe>`;
    await browser.beforeEachPage(`if (window === top) addEventListener("load", () => {
      document.open(); document.write(${JSON.stringify(`<body style="margin:0">${frame.repeat(count)}`)}); document.close();
    })`);
    return `${this.url}/token`;
  }
}

/** Polls `url` every millisecond until it responds with 200. */
export async function waitForHttpOk(url) {
  for (;;) {
    const response = await new Promise((resolve) => get(url, { agent: false }, resolve).on("error", () => resolve()));
    response?.destroy();
    if (response?.statusCode === 200) return;
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}

export const TARGETS = {
  release: () => Agentgrid.start("release", []),
  dev: () => Agentgrid.start("debug", []),
  tmux: () => Agentgrid.start("release", ["--tmux"]),
  ttyd: () => Ttyd.start(["bash"]),
  "ttyd+tmux": () => Ttyd.start(["tmux", "new-session", "bash"]),
};
