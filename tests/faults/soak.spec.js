// Soak tests at a reduced size. benches/soak.js runs the full size.
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, getTile, runInShell, startShell, test, waitForTileText, waitUntil } from "../support/index.js";
import { readProc } from "../support/proc.js";
import { buildStatusCommand, getSessionFile } from "./helpers.js";
import { churnSessions, getResourceUsage, measureStatePropagation, startTickers, waitForStableUsage } from "./soak.js";

const MIB = 2 ** 20;

test("descriptors, watches, processes and PTYs return to their baseline after churn", async ({ grid }) => {
  await churnSessions(grid, 4);
  const baseline = await waitForStableUsage(grid);
  expect(baseline).toMatchObject({ processes: 1, children: 0, ptys: 0, watches: 0 });
  await churnSessions(grid, 20);
  await expect.poll(() => getResourceUsage(grid)).toEqual(baseline);
  expect(readdirSync(grid.env.TMPDIR)).toEqual([]);
});

test("two browsers follow twelve busy sessions", async ({ grid, page, browser }) => {
  const sessions = await startTickers(grid, 12);
  const pages = [page, await browser.newPage()];
  for (const currentPage of pages) {
    await grid.signIn(currentPage);
    await waitForTileText(getTile(currentPage, sessions[0]), "of some build");
  }
  for (const session of sessions) await measureStatePropagation(grid, session, pages);
  for (const currentPage of pages)
    await expect(currentPage.locator('[data-session][data-state="running"]')).toHaveCount(12);
  await pages[1].close();
});

test("an event log with its payloads stays near 1 MiB, and keeps the state", async ({ grid }) => {
  const session = await startShell(grid);
  await runInShell(grid, session, buildStatusCommand("working"));
  for (let round = 0; round < 200; round++) {
    const output = "x".repeat(round % 10 ? 12_000 : 400_000);
    const input = JSON.stringify({ hook_event_name: "PostToolUse", tool_name: "Bash", tool_response: output });
    await grid.cli(["hook"], { input, env: { AGENTGRID_SESSION: session.id } });
  }
  await grid.restart();
  expect(await grid.session(session)).toMatchObject({ state: "running" });
  const directory = getSessionFile(grid, session, "");
  const files = readdirSync(directory, { recursive: true }).map((name) => statSync(join(directory, name)).size);
  expect(files.reduce((sum, size) => sum + size)).toBeLessThan(4 * MIB);
});

test("the server's log is two files of at most 1 MiB", async ({ grid }) => {
  const stream = await grid.stream();
  for (let round = 0; round < 300; round++) stream.send({ type: "x".repeat(10_000) });
  stream.send({ type: "the-last" });
  await waitUntil(() => grid.log.includes("the-last"));
  await grid.sessions();
  const logs = readdirSync(grid.state).filter((name) => name.startsWith("server.log"));
  expect(logs.sort()).toEqual(["server.log", "server.log.old"]);
  for (const name of logs) expect(statSync(join(grid.state, name)).size).toBeLessThanOrEqual(MIB);
  expect(readFileSync(join(grid.state, "server.log"), "utf8")).toContain("the-last");
});

test("the system probes a silent connection, and so closes one whose peer has vanished", async ({ grid }) => {
  const socket = connect(grid.port, "127.0.0.1");
  await once(socket, "connect");
  const hex = (port) => port.toString(16).toUpperCase().padStart(4, "0");
  const KEEPALIVE_TIMER = "02";
  const row = new RegExp(`:${hex(grid.port)} \\w+:${hex(socket.localPort)} \\w+ \\S+ (\\w+):`);
  await expect.poll(() => readProc("net/tcp").match(row)?.[1]).toBe(KEEPALIVE_TIMER);
  socket.destroy();
});

test("a stream that answers no ping is closed, and one that does stays", async ({ grid, clock }) => {
  await clock.serve();
  const [responsiveStream, unresponsiveStream] = [await grid.stream(), await grid.stream()];
  let pingCount = 0;
  unresponsiveStream.socket.pong = () => pingCount++;
  const closed = once(unresponsiveStream.socket, "close");
  // The server pings every 30 s, and closes a stream after 75 s without a message.
  for (let round = 0; round < 2; round++) {
    const pings = [responsiveStream, unresponsiveStream].map(({ socket }) => once(socket, "ping"));
    await Promise.all([...pings, clock.advance(30)]);
  }
  await clock.advance(15);
  await closed;
  expect(pingCount).toBe(2);
  responsiveStream.send({ type: "ping" });
  await responsiveStream.waitFor(({ type }) => type === "pong");
});

test("the server raises a low limit on descriptors", async ({ grid }) => {
  await grid.kill();
  await grid.serve({ command: ["prlimit", "--nofile=256:4096", grid.binary] });
  expect(readProc(`${grid.server.pid}/limits`)).toMatch(/open files +4096/);
});
