import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import WebSocket from "ws";
import { expect, runInShell, startShell, test } from "../support/index.js";

const FOREIGN = "http://elsewhere.example";
const CLOSE_UNAUTHORIZED = 4401;

/** A request to the grid's own server with exactly these headers, some of which `fetch` would not send. */
async function sendRequest(grid, method, path, headers, body) {
  const [response] = await once(request(grid.url + path, { method, headers }).end(body), "response");
  return response.resume();
}

const buildValidHeaders = (grid) => ({ authorization: `Bearer ${grid.token}`, "content-type": "application/json" });

test("a foreign Host, Origin or content type is refused, even with the token", async ({ grid }) => {
  const launch = async (headers) =>
    (await sendRequest(grid, "POST", "/api/sessions", { ...buildValidHeaders(grid), ...headers }, '{"agent":"shell"}'))
      .statusCode;
  for (const host of [`elsewhere.example:${grid.port}`, `localhost.elsewhere.example:${grid.port}`]) {
    expect(await launch({ host }), host).toBe(403);
    expect((await sendRequest(grid, "GET", "/", { host })).statusCode).toBe(403);
  }
  for (const origin of [FOREIGN, "null", grid.model.url, `${grid.url}.elsewhere.example`]) {
    expect(await launch({ origin }), origin).toBe(403);
  }
  for (const type of ["text/plain", "application/x-www-form-urlencoded"]) {
    expect([400, 415], type).toContain(await launch({ "content-type": type }));
  }
  expect(await grid.sessions()).toEqual([]);
  const local = `localhost:${grid.port}`;
  expect(await launch({ host: local, origin: `http://${local}` })).toBeLessThan(300);
});

test("the stream refuses a foreign Origin, and sends nothing before the right token", async ({ grid }) => {
  const session = await grid.start();
  const connect = (origin) => new WebSocket(`ws://127.0.0.1:${grid.port}/api/stream`, { origin });
  await expect(once(connect(FOREIGN), "open")).rejects.toThrow("403");

  for (const first of [
    { type: "hello", token: "wrong" },
    { type: "watch", channel: 1, session: session.id },
  ]) {
    const socket = connect(grid.url);
    const received = [];
    socket.on("message", (data) => received.push(data));
    await once(socket, "open");
    socket.send(JSON.stringify(first));
    expect((await once(socket, "close"))[0]).toBe(CLOSE_UNAUTHORIZED);
    expect(received).toEqual([]);
  }
});

test("a link's code gives the token once, even to concurrent requests", async ({ grid }) => {
  const signIn = async (code) =>
    (await sendRequest(grid, "POST", "/api/sign-in", { "content-type": "application/json" }, JSON.stringify({ code })))
      .statusCode;
  const code = grid.link.split("code=")[1];
  for (const wrong of ["", code.slice(1)]) expect(await signIn(wrong)).toBe(401);
  expect((await Promise.all([code, code, code].map(signIn))).sort()).toEqual([200, 401, 401]);
});

test("the page runs only its own scripts and cannot be framed", async ({ grid }) => {
  const { headers } = await sendRequest(grid, "GET", "/");
  const policy = headers["content-security-policy"].split(/; */);
  expect(policy).toEqual(expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]));
  expect(headers["x-content-type-options"]).toBe("nosniff");
});

test("secrets stay in the user's own files, out of arguments, logs and sessions", async ({ grid }) => {
  const session = await startShell(grid, { tmux: true });
  await runInShell(grid, session, "env > env.txt");
  const mode = (path) => statSync(join(grid.state, path)).mode & 0o777;
  expect([mode("."), mode("token")]).toEqual([0o700, 0o600]);
  expect(grid.token.length).toBeGreaterThanOrEqual(32);

  const commands = grid.processes().map(({ command }) => command);
  const exposed = [...commands, readFileSync(join(session.cwd, "env.txt"), "utf8"), grid.events(session)].join("\n");
  expect(exposed + grid.log).not.toContain(grid.token);
  expect(exposed).not.toContain(grid.link.split("code=")[1]);
  expect(commands.join("\n")).not.toContain(grid.env.ANTHROPIC_API_KEY);
});

test("serve refuses to leave loopback unless told to", async ({ grid }) => {
  await grid.kill();
  const result = await grid.cli(["serve", "--port", "0", "--no-open", "--bind", "0.0.0.0"]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("--allow-plain-http") });
});

test("from inside an agent's tile, the CLI types nothing and widens no permissions", async ({ grid }) => {
  const agent = await grid.start({ agent: "claude", permission_mode: "manual" });
  const other = await startShell(grid);
  const inside = (...args) => grid.cli(args, { env: { AGENTGRID_SESSION: agent.id } });
  expect(await inside("send", other.id, "--raw", "y")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/person/),
  });
  for (const wider of [
    ["shell"],
    ["codex", "--permission-mode=full-access"],
    ["claude", "--", "--allowedTools=Bash"],
  ]) {
    expect(await inside("new", "--agent", ...wider)).toMatchObject({ code: 1, stderr: expect.stringMatching(/wider/) });
  }
  expect(await inside("new", "--agent", "claude")).toMatchObject({ code: 0 });
});
