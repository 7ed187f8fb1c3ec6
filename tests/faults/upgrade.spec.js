// Data and keepers of older versions must keep working. Data of a newer version is not modified.
import { once } from "node:events";
import { appendFileSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { decodeFixture, packFiles, unpackFiles } from "../fixtures/archive.js";
import { exchangeFrames, receiveFrames, sendFrame } from "../fixtures/wire.js";
import { answerRequest, waitForRequest } from "../support/agents.js";
import { expect, startShell, test, waitUntil } from "../support/index.js";
import { runScript } from "../work/helpers.js";
import { getSessionFile } from "./helpers.js";

test.use({ gridOptions: { serve: false } });

const FIXTURES = readdirSync(new URL("../fixtures", import.meta.url)).filter((name) => name.endsWith(".json"));

function openFixture(grid, name) {
  const fixture = decodeFixture(name, grid.root);
  rmSync(grid.repo, { recursive: true });
  unpackFiles(grid.root, fixture.files);
  // The recorded push service no longer exists, and its port may be another program's.
  const devices = join(grid.state, "devices.json");
  writeFileSync(devices, readFileSync(devices, "utf8").replace(/http:\/\/127\.0\.0\.1:\d+/, grid.model.url));
  return fixture;
}

/** Replays the recorded keeper, with a dialog on its screen. Returns the live list of received frames. */
async function startFakeKeeper(grid, session, { protocol, dialog }, version) {
  const requests = [];
  const replies = {
    watch: { message: { ...protocol[1].reply.message, size: dialog.message.size }, text: dialog.text },
    write: protocol.findLast(({ awaits }) => awaits === "written").reply,
    capture: dialog,
  };
  const keeper = createServer((socket) => {
    socket.on("error", () => {}).unref();
    sendFrame(socket, version ? { message: { type: "hello", version } } : protocol[0].reply);
    receiveFrames(socket, (request) => {
      requests.push(request);
      const { type, after } = request.message;
      if (replies[type] && !after) sendFrame(socket, replies[type]);
    });
  });
  await once(keeper.listen(getSessionFile(grid, session, "keeper.sock")).unref(), "listening");
  return requests;
}

/** Every field and variant of a message, without its numbers. */
const getMessageShape = (message) =>
  JSON.parse(JSON.stringify(message, (_, value) => (typeof value === "number" ? 0 : value)));

for (const name of FIXTURES) {
  test(`${name}: its sessions, screens, saved work, hosts and devices open`, async ({ grid }) => {
    const fixture = openFixture(grid, name);
    const [waiting, failed, done] = fixture.sessions;
    const requests = await startFakeKeeper(grid, waiting, fixture);
    await grid.serve();
    const remoteSession = { id: fixture.far.id, name: "far", host: "build", state: "unreachable" };
    expect(await grid.sessions()).toMatchObject(fixture.sessions.toSpliced(3, 0, remoteSession));
    expect(await grid.api("GET", "/devices")).toMatchObject([{ id: fixture.devices[0].id, name: "Phone", push: true }]);
    expect((await grid.api("GET", "/push")).key).toBe(fixture.push.key);
    expect(await grid.screen(failed)).toContain("最後");
    expect(await grid.screen(done)).toContain("And more.");
    expect(await grid.api("GET", "/sessions/job/report")).toMatchObject({ final_message: "Delegated." });
    const headers = { authorization: `Bearer ${fixture.token}` };
    expect((await fetch(`${grid.url}/api/sessions`, { headers })).status).toBe(200);
    // Its set-up script was trusted for the path that the repository had then.
    rmSync(join(grid.repo, ".agentgrid.toml"));
    const sameNameSession = await grid.start({ name: "removed" });
    await grid.api("DELETE", `/sessions/${sameNameSession.id}`);
    await grid.api("DELETE", `/removed/${sameNameSession.id}`);
    expect(sameNameSession.cwd).toMatch(/removed-2$/);
    const { cwd } = await grid.api("POST", "/removed/removed/restore");
    expect(runScript(grid, cwd, "git show HEAD:a :a; cat README.md a b")).toBe("1\n2\n# demo\n3\n4");

    const view = (await grid.stream()).watch(waiting, { size: { cols: 100, rows: 30 } });
    await view.waitForText("touch a.txt");
    view.type("typed");
    const answering = answerRequest(grid, waiting, waiting.request);
    const { message, text } = await waitUntil(() => requests.find(({ message }) => message.type === "write"));
    expect([message.condition.sequence, text]).toEqual([fixture.dialog.message.marks.sequence, "y"]);
    const report = { at: Date.now() * 1000, type: "status", body: "state=working:app=codex" };
    appendFileSync(getSessionFile(grid, waiting, "events.jsonl"), `${JSON.stringify(report)}\n`);
    await answering;

    // That keeper skips a type that it does not know, but also a known one that lacks a field.
    expect(requests).toContainEqual({ message: { type: "input", keys: true }, text: "typed" });
    for (const { message } of requests) {
      const recordedExchange =
        fixture.protocol.find((exchange) => exchange.message?.type === message.type)?.message ?? {};
      expect(Object.keys(message)).toEqual(expect.arrayContaining(Object.keys(recordedExchange)));
    }
    expect(grid.log).not.toMatch(/WARN(?! the host `build` is unreachable)|ERROR/);
  });

  test(`${name}: a queued prompt that its keeper was sent is not sent again`, async ({ grid }) => {
    const fixture = openFixture(grid, name);
    const [waiting] = fixture.sessions;
    const { marks } = fixture.dialog.message;
    // The paste and its Enter were the last input.
    const sequence = marks.sequence - 2;
    if ("written_at" in marks) marks.written_at = sequence + 1;
    const file = getSessionFile(grid, waiting, "session.json");
    const record = JSON.parse(readFileSync(file, "utf8"));
    record.queued.pasted = { at: record.created, sequence };
    writeFileSync(file, JSON.stringify(record));
    const requests = await startFakeKeeper(grid, waiting, fixture);
    await grid.serve();
    await grid.waitForState(waiting, ({ queued_prompt }) => queued_prompt === null);
    expect(requests.filter(({ message }) => message.type === "write")).toEqual([]);
  });

  test(`${name}: today's keeper answers its clients as that one did`, async ({ grid }) => {
    const { protocol } = decodeFixture(name, grid.root);
    await grid.serve();
    const exchanges = await exchangeFrames(getSessionFile(grid, await startShell(grid), "keeper.sock"), protocol);
    const replies = (all) => all.flatMap(({ reply }) => (reply ? [getMessageShape(reply.message)] : []));
    expect(replies(exchanges)).toMatchObject(replies(protocol));
  });
}

const writeNewerFormatVersion = (file) =>
  writeFileSync(file, readFileSync(file, "utf8").replace(/"version":\d+/, '"version":999,"novelty":true'));

test("a state directory that a newer version has used is refused, untouched", async ({ grid }) => {
  openFixture(grid, FIXTURES[0]);
  writeNewerFormatVersion(join(grid.state, "grid.json"));
  const before = [packFiles(grid.root), readdirSync(grid.state)];
  expect(await grid.cli(["serve", "--port", "0", "--no-open"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/grid\.json.*newer agentgrid.*upgrade/),
  });
  expect((await grid.cli(["doctor"])).stdout).toMatch(/PROBLEM.*newer agentgrid/);
  expect([packFiles(grid.root), readdirSync(grid.state)]).toEqual(before);
});

test("a single record, screen or keeper of a newer version is refused and not modified", async ({ grid }) => {
  const fixture = openFixture(grid, FIXTURES[0]);
  const [waiting, failed, done] = fixture.sessions;
  const requests = await startFakeKeeper(grid, waiting, fixture, 999);
  const [removed] = readdirSync(join(grid.state, "removed"));
  const files = [
    getSessionFile(grid, done, "session.json"),
    getSessionFile(grid, failed, "screen"),
    join(grid.state, "removed", removed, "session.json"),
  ];
  files.forEach(writeNewerFormatVersion);
  // An id that is not known here could be that of a host.
  grid.configure("");
  const before = files.map((file) => readFileSync(file));

  await grid.serve();
  expect(await grid.sessions()).toMatchObject([
    { id: waiting.id, live: true },
    { id: failed.id },
    { name: "job" },
    { name: "set up" },
  ]);
  await expect(grid.screen(failed)).rejects.toThrow(/newer agentgrid/);
  await expect(grid.api("POST", `/sessions/${failed.id}/resume`, {})).rejects.toThrow(/newer agentgrid/);
  await expect(grid.api("DELETE", `/sessions/${waiting.id}`)).rejects.toThrow(/newer agentgrid/);
  await expect(grid.api("DELETE", `/removed/${removed}`)).rejects.toMatchObject({ code: "not_found" });
  expect(files.map((file) => readFileSync(file))).toEqual(before);
  expect(requests).toEqual([]);
});

test("after the binary is replaced, an open dialog is answered, hooks keep working, and the old build is deleted once unused", async ({
  grid,
}) => {
  const [built, installed] = [grid.binary, join(grid.root, "agentgrid")];
  const upgrade = async () => {
    rmSync(installed, { force: true });
    copyFileSync(built, installed);
    if (grid.server) await grid.kill("SIGTERM");
    await grid.serve({ command: [installed] });
    return readdirSync(join(grid.state, "bin"));
  };
  const [old] = await upgrade();
  const script = [{ command: "touch a.txt" }, { replyText: "Upgraded." }];
  const sessions = await Promise.all(["codex", "claude"].map((agent) => grid.start({ agent, script })));
  const requests = await Promise.all(sessions.map((session) => waitForRequest(grid, session)));

  const builds = await upgrade();
  expect(builds).toHaveLength(2);
  expect(builds).toContain(old);
  for (const [index, session] of sessions.entries()) {
    await answerRequest(grid, session, requests[index]);
    await grid.waitForState(session, ({ state, last_reply }) => state === "done" && last_reply === "Upgraded.");
    await waitUntil(() => grid.events(session).includes("last_assistant_message"));
    await grid.api("POST", `/sessions/${session.id}/stop`);
  }
  expect(await upgrade()).toHaveLength(1);
});
