// Each limit, at it and just past it.
import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { sendPrompt } from "../support/agents.js";
import { expect, runInShell, startShell, test, waitUntil } from "../support/index.js";

const MIB = 2 ** 20;
const expectLimitError = (call, limit) =>
  expect(call).rejects.toMatchObject({ status: expect.any(Number), message: expect.stringContaining(limit) });

test("256 live sessions, also against simultaneous launches and a resume", async ({ grid }) => {
  grid.configure('[agents.cat]\ncommand = ["cat"]\n');
  const launch = () => grid.start({ agent: "cat", repo: grid.home });
  const outcomes = await Promise.allSettled(Array.from({ length: 260 }, launch));
  const errorMessages = outcomes.flatMap(({ reason }) => reason?.message ?? []);
  expect(errorMessages).toEqual(Array(4).fill(expect.stringContaining("256 sessions are live")));

  const [stopped] = await grid.sessions();
  await grid.api("POST", `/sessions/${stopped.id}/stop`);
  await launch();
  await expectLimitError(grid.api("POST", `/sessions/${stopped.id}/resume`, {}), "256");
});

test("10,000 lines of history by default, and at most 100,000", async ({ grid }) => {
  const session = await startShell(grid, { size: { cols: 80, rows: 24 } });
  await runInShell(grid, session, "seq 11000");
  expect((await grid.api("GET", `/sessions/${session.id}/screen?history=true`)).lines).toHaveLength(10_024);
  grid.configure("history_lines = 100_000");
  await grid.start();
  grid.configure("history_lines = 100_001");
  await expectLimitError(grid.start(), "100000");
});

test("a terminal of 1000x500, and a name of 80 characters", async ({ grid }) => {
  const session = await startShell(grid, { size: { cols: 1000, rows: 500 }, name: "名".repeat(80) });
  await runInShell(grid, session, 'test "$(stty size)" = "500 1000"');
  await expectLimitError(grid.start({ size: { cols: 1001, rows: 500 } }), "1000x500");
  await expectLimitError(grid.start({ size: { cols: 1000, rows: 501 } }), "1000x500");
  await expectLimitError(grid.start({ name: "名".repeat(81) }), "80");

  const small = await startShell(grid);
  (await grid.stream()).watch(small, { size: { cols: 65_535, rows: 30 } });
  await expect.poll(() => grid.api("GET", `/sessions/${small.id}/screen`)).toMatchObject({ cols: 1000, rows: 30 });
});

test("a prompt of 1 MiB, and 8 MiB of unread input", async ({ grid }) => {
  const session = await startShell(grid);
  await expectLimitError(sendPrompt(grid, session, "x".repeat(MIB + 1), { when_ready: true }), "1 MiB");
  await expectLimitError(grid.start({ prompt: "x".repeat(MIB + 1) }), "1 MiB");

  grid.configure('[agents.non_reading]\ncommand = ["sh", "-c", "stty raw -echo; echo ready; sleep 600"]\n');
  const nonReading = await grid.start({ agent: "non_reading" });
  await grid.waitForText(nonReading, "ready");
  await sendPrompt(grid, nonReading, "x".repeat(MIB), { when_ready: true });
  await grid.type(nonReading, "x".repeat(6 * MIB));
  await expectLimitError(grid.type(nonReading, "x".repeat(3 * MIB)), "MiB");
});

test("an upload of 100 MiB, whether or not it says its length, and 1 GiB of them", async ({ grid }) => {
  const { id } = await grid.start();
  const route = `/sessions/${id}/uploads?name=a.bin`;
  const { path } = await grid.api("POST", route, Buffer.alloc(100 * MIB));
  expect(statSync(path).size).toBe(100 * MIB);
  const body = ReadableStream.from([Buffer.alloc(100 * MIB), Buffer.alloc(1)]);
  const headers = { authorization: `Bearer ${grid.token}` };
  const response = await fetch(`${grid.url}/api${route}`, { method: "POST", headers, body, duplex: "half" });
  expect((await response.json()).message).toContain("100 MiB");

  execFileSync("fallocate", ["--length", "1GiB", path]);
  await expectLimitError(grid.api("POST", route, Buffer.from("x")), "1 GiB");
  expect(readdirSync(join(path, "../.."))).toHaveLength(1);
  rmSync(path);
  await grid.api("POST", route, Buffer.from("x"));
});

test("a hook payload of 16 MiB", async ({ grid }) => {
  const session = await startShell(grid);
  const hook = async (bytes) => {
    const input = '{"hook_event_name":"Notification"}'.padEnd(bytes);
    expect(await grid.cli(["hook"], { input, env: { AGENTGRID_SESSION: session.id } })).toMatchObject({ code: 0 });
    return (await grid.api("GET", `/sessions/${session.id}/explain`)).signals.findLast(
      ({ source }) => source === "hook",
    );
  };
  expect((await hook(16 * MIB)).text).toContain("Notification");
  expect((await hook(16 * MIB + 1)).text).toMatch(/limit|MiB/);
});

test("a transcript line of 64 MiB", async ({ grid }) => {
  const session = await grid.start({ agent: "claude", script: [{ replyText: "The reply." }] });
  await grid.waitForState(session, ({ state, activity }) => state === "done" && activity?.output_tokens);
  await grid.api("POST", `/sessions/${session.id}/stop`);
  const [, file] = grid.events(session).match(/"transcript_path":"([^"]+)"/);
  const lines = readFileSync(file, "utf8").split("\n");
  const reply = lines.find((line) => line.includes('"assistant"') && line.includes("The reply."));
  // Within the braces, or a line that is being written would already be complete.
  const padText = (text, bytes) =>
    `${reply
      .replace("The reply.", text)
      .replace(/"uuid":"./, '"uuid":"x')
      .slice(0, -1)
      .padEnd(bytes - 2)}}\n`;
  appendFileSync(file, padText("Too long.", 64 * MIB + 1));
  appendFileSync(file, padText("Just fits.", 64 * MIB));

  const timeline = await waitUntil(async () => {
    const read = await grid.api("GET", `/sessions/${session.id}/timeline`);
    return read.entries.at(-1).text.includes("Just fits.") && read;
  });
  expect(timeline.skipped_lines).toBe(1);
  expect(JSON.stringify(timeline)).not.toContain("Too long.");
});

test("a search of 200 characters and 1,000 hits, and a set-up script of 64 KiB", async ({ grid }) => {
  expect(await grid.api("GET", `/search?limit=1000&text=${"x".repeat(200)}`)).toEqual([]);
  await expectLimitError(grid.api("GET", `/search?text=${"x".repeat(201)}`), "200");
  await expectLimitError(grid.api("GET", "/search?limit=1001&text=x"), "1000");
  const uploadBytes = (bytes) =>
    grid.write("demo/.agentgrid.toml", `setup = "${"#".repeat(bytes)}"`) && grid.api("GET", "/setup");
  expect((await uploadBytes(64 * 1024)).script).toHaveLength(64 * 1024);
  await expectLimitError(uploadBytes(64 * 1024 + 1), "64 KiB");
});
