// The real binary, serving a scratch account. Needs no test runner: `await TestServer.start()`, then `close()`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ModelServer } from "./model/server.js";
import { killProcesses, listProcesses } from "./processes.js";
import { Stream } from "./stream.js";
import { createTestHome, createTestRoot, writeFileWithParents } from "./test-environment.js";
import { waitForText, waitUntil } from "./wait.js";

export const BINARY = process.env.AGENTGRID_TEST_BINARY ?? join(import.meta.dirname, "../../target/debug/agentgrid");
export const SIGN_IN_LINK = /http:\/\/127\.0\.0\.1:(\d+)\/#code=[\w-]+/;

// Keepers outlive everything by design, so they are killed however this process exits.
const openGrids = new Set();
process.on("exit", () => {
  for (const grid of openGrids) grid.close();
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  if (process.listenerCount(signal) === 0) process.on(signal, () => process.exit(1));
}

export class TestServer {
  binary = BINARY;
  port = 0;
  /** The output of every server process that this instance has started. */
  log = "";
  #streams = [];
  #serveArgs;

  /** tests/README.md lists the options. */
  static async start(options = {}) {
    const grid = new TestServer();
    grid.root = createTestRoot();
    grid.model = await ModelServer.start(grid.root);
    Object.assign(grid, createTestHome(grid.root, grid.model.url, options));
    openGrids.add(grid);
    grid.state = grid.env.AGENTGRID_HOME;
    grid.#serveArgs = options.serveArgs ?? [];
    if (options.config !== undefined) grid.configure(options.config);
    if (options.serve ?? true) await grid.serve();
    return grid;
  }

  configure(toml) {
    mkdirSync(this.state, { recursive: true, mode: 0o700 });
    writeFileWithParents(join(this.state, "config.toml"), toml);
  }

  /** Starts the server, on the same port as before. It leads a process group, as it would in a shell. */
  async serve({ command = [this.binary], args = ["--no-open", ...this.#serveArgs], cwd = this.repo, env } = {}) {
    const [program, ...leading] = command;
    const server = spawn(program, [...leading, "serve", "--port", String(this.port), ...args], {
      cwd,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    this.server = server;
    await once(server, "spawn");
    const start = this.log.length;
    [this.link, this.port] = await new Promise((resolve, reject) => {
      const appendOutput = (chunk) => {
        this.log += chunk;
        const match = this.log.slice(start).match(SIGN_IN_LINK);
        if (match) resolve([match[0], Number(match[1])]);
      };
      server.stdout.on("data", appendOutput);
      server.stderr.on("data", appendOutput);
      server.on("close", () => reject(new Error(`The server ended:\n${this.log}`)));
    });
    this.url = `http://127.0.0.1:${this.port}`;
  }

  get token() {
    return readFileSync(join(this.state, "token"), "utf8").trim();
  }

  /** Signals the server's whole process group, as a terminal does, and waits for the server to end. */
  async kill(signal = "SIGKILL") {
    const exited = once(this.server, "exit");
    process.kill(-this.server.pid, signal);
    await exited;
  }

  async restart() {
    await this.kill();
    await this.serve();
  }

  /** Runs the CLI and resolves to `{ code, stdout, stderr }`, whatever the code. */
  async cli(args, { input, cwd = this.repo, env } = {}) {
    const child = spawn(this.binary, args, { cwd, env: { ...this.env, ...env } });
    // A command that refuses its input need not read all of it.
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code, stdout, stderr };
  }

  /** `path` is under /api. A Buffer goes raw. An error response is thrown as an Error with `code` and `status`. */
  async api(method, path, body) {
    const raw = Buffer.isBuffer(body);
    const response = await fetch(`${this.url}/api${path}`, {
      method,
      headers: {
        authorization: `Bearer ${this.token}`,
        "content-type": raw ? "application/octet-stream" : "application/json",
      },
      body: raw ? body : JSON.stringify(body),
    });
    const result = response.status === 204 ? undefined : await response.json();
    if (!response.ok) throw Object.assign(new Error(result.message), { code: result.code, status: response.status });
    return result;
  }

  /** Takes the fields of `NewSession`, `host`, and `script` for the steps that the first prompt plays. */
  start({ agent = "shell", script, prompt, host, ...fields } = {}) {
    return this.api("POST", host ? `/sessions?host=${host}` : "/sessions", {
      agent,
      prompt: script ? this.model.script(script, prompt) : prompt,
      ...fields,
    });
  }

  sessions() {
    return this.api("GET", "/sessions");
  }

  session({ id }) {
    return this.api("GET", `/sessions/${id}`);
  }

  type({ id }, keys) {
    return this.api("POST", `/sessions/${id}/input`, Buffer.from(keys));
  }

  async screen({ id }, { history = false } = {}) {
    return (await this.api("GET", `/sessions/${id}/screen?history=${history}`)).lines.join("\n").trimEnd();
  }

  waitForText(session, pattern) {
    return waitForText(() => this.screen(session), pattern);
  }

  /** `expected` is a state, or a predicate on the session. Resolves to the session. */
  waitForState(session, expected) {
    let snapshot;
    const check = async () => {
      snapshot = await this.session(session);
      return (typeof expected === "function" ? expected(snapshot) : snapshot.state === expected) && snapshot;
    };
    return waitUntil(check, () => `${expected}, but the session is ${JSON.stringify(snapshot)}`);
  }

  async stream({ browser } = {}) {
    const stream = await Stream.open(this.url, { token: this.token, browser });
    this.#streams.push(stream);
    return stream;
  }

  /** Opens the grid in a Playwright page, through a fresh sign-in link. */
  async signIn(page) {
    await page.goto((await this.api("POST", "/sign-in-links")).url);
    await page.waitForURL((url) => !url.hash.includes("code="));
    await page.getByRole("button").first().waitFor();
  }

  git(args, cwd = this.repo) {
    return execFileSync("git", args, { cwd, env: this.env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** Writes a file, relative to the scratch home, and returns its path. */
  write(path, content, mode) {
    return writeFileWithParents(join(this.home, path), content, mode);
  }

  /** The text of a session's events.jsonl, which needs no server. */
  events({ id }) {
    const file = join(this.state, "sessions", id, "events.jsonl");
    return existsSync(file) ? readFileSync(file, "utf8") : "";
  }

  /** The ids of the sessions that are on disk. */
  listStoredSessionIds() {
    const directory = join(this.state, "sessions");
    return existsSync(directory) ? readdirSync(directory) : [];
  }

  processes() {
    return listProcesses(this.root);
  }

  close() {
    if (!openGrids.delete(this)) return;
    for (const stream of this.#streams) stream.close();
    killProcesses(this.root);
    this.model.close();
    rmSync(this.root, { recursive: true, force: true });
  }
}
