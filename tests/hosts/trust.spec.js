import { join } from "node:path";
import { expectApiError, waitForRequest } from "../support/agents.js";
import { runCliJson } from "../support/cli.js";
import { formatHostEntry } from "../support/host.js";
import { expect, runInShell, startShell } from "../support/index.js";
import { connectHost, startRemoteSession, startRemoteShell, test } from "./helpers.js";

const FAKE_BRIDGE = join(import.meta.dirname, "fake-bridge.js");

test("a host cannot impersonate the hub's sessions, serve a page or learn the token", async ({ grid }) => {
  const victim = await startShell(grid);
  const { version } = await grid.api("GET", "/about");
  const stream = await grid.stream({ browser: "one" });
  grid.configure(formatHostEntry("liar", ["node", FAKE_BRIDGE, JSON.stringify({ version, victim })]));
  expect(await connectHost(grid, "liar")).toMatchObject({ outage: null });
  const claimed = { id: `${victim.id}@liar`, host: "liar" };
  expect(await grid.sessions()).toMatchObject([{ id: victim.id, host: null, state: "idle" }, claimed]);

  const view = stream.watch(victim);
  await stream.watch(claimed).waitForText("false");
  await expectApiError(grid.api("GET", `/sessions/${claimed.id}/explain`), "host_unreachable");
  await expectApiError(grid.api("GET", `/sessions/${claimed.id}/removal`), "host_unreachable");
  expect(await grid.api("GET", `/sessions/${claimed.id}/report`)).toMatchObject({ id: claimed.id, parent: claimed.id });
  expect((await grid.session(claimed)).work.conflicts).toMatchObject([{ sessions: [claimed.id] }]);
  expect(await grid.cli(["search", "x"])).toMatchObject({ code: 0, stderr: expect.stringContaining("`liar` did not") });
  const headers = { authorization: `Bearer ${grid.token}` };
  const response = await fetch(`${grid.url}/api/sessions/${claimed.id}/changes/patch`, { headers });
  expect(response.headers.get("content-type")).toBe("application/octet-stream");
  expect(response.headers.has("x-headers")).toBe(false);
  expect(await response.text()).not.toContain(grid.token);
  await runInShell(grid, victim, "true");
  expect(await view.waitForText("end-")).not.toContain("false");
  expect(stream.states(victim)).not.toContain("failed");
  expect(stream.messages.filter(({ alert }) => alert?.session.id === victim.id)).toEqual([]);
});

test("a host sees the hub only if it is its hub too, and then no request loops", async ({ grid, host }) => {
  const localSession = await startShell(grid, { name: "here" });
  const remoteSession = await startRemoteShell(grid, host, { name: "there" });
  const remoteServer = host.findServer();
  expect(await runCliJson(remoteServer, ["ls"])).toMatchObject([{ name: "there", host: null }]);

  remoteServer.configure(formatHostEntry("laptop", ["env", `AGENTGRID_HOME=${grid.state}`, grid.binary, "bridge"]));
  const stream = await grid.stream();
  await connectHost(remoteServer, "laptop");
  expect(await remoteServer.sessions()).toMatchObject([{ name: "there" }, { id: `${localSession.id}@laptop` }]);
  await runInShell(grid, remoteSession, "true");
  expect((await grid.sessions()).map(({ id }) => id)).toEqual([localSession.id, remoteSession.id]);
  expect(await grid.api("GET", "/disk")).toHaveLength(2);
  await expectApiError(grid.api("GET", `/sessions/${localSession.id}@laptop@build/screen`), "not_found");
  expect(stream.messages.filter(({ type }) => type === "sessions")).toHaveLength(1);
});

test("an agent's tile has no more rights on a host than here", async ({ grid, host }) => {
  const requester = await startRemoteSession(grid, host, { agent: "claude", script: [{ command: "touch a.txt" }] });
  const caller = await grid.start({ agent: "codex", permission_mode: "read-only" });
  await waitForRequest(grid, requester);
  const inTile = (...args) => grid.cli(args, { env: { AGENTGRID_SESSION: caller.id } });
  expect((await inTile("approve", requester.id)).stderr).toContain("a person has to");
  const unknownCaller = await grid.cli(["stop", requester.id], { env: { AGENTGRID_SESSION: "removed" } });
  expect(unknownCaller.stderr).toContain("names no session");
  const wider = await inTile("new", "--host", "build", "--agent", "codex", "--permission-mode", "full-access");
  expect(wider.stderr).toContain("wider permissions");
  expect(await grid.sessions()).toMatchObject([{ state: "waiting" }, { id: caller.id }]);
});
