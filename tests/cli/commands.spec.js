import { expect, runInShell, startShell, test } from "../support/index.js";

const buildExpectedError = (cause) => ({ code: 1, stdout: "", stderr: expect.stringMatching(cause) });

test("ls lists the sessions, and with --json is what the API gives", async ({ grid }) => {
  expect(JSON.parse((await grid.cli(["ls", "--json"])).stdout)).toEqual([]);
  const sessions = [await startShell(grid, { name: "first" }), await startShell(grid, { name: "二番目" })];
  // The first scan of a worktree runs asynchronously after the start.
  for (const session of sessions) await grid.waitForState(session, ({ work }) => work);
  expect(JSON.parse((await grid.cli(["ls", "--json"])).stdout)).toEqual(await grid.sessions());
  const rows = (await grid.cli(["ls"])).stdout.trimEnd().split("\n").slice(-2);
  for (const [index, { name, branch }] of sessions.entries()) {
    for (const cell of [name, "shell", "idle", branch]) expect(rows[index]).toContain(cell);
  }
});

test("a session is found by its id, a prefix of it, or its name", async ({ grid }) => {
  const name = "a/b? 100% #名前";
  const session = await startShell(grid, { name });
  await runInShell(grid, session, "echo it is $((6 * 7))");
  for (const id of [session.id, session.id.slice(0, 3), name]) {
    expect((await grid.cli(["screen", id])).stdout).toContain("it is 42");
  }
  for (const args of [["screen"], ["attach"], ["stop"], ["rm"], ["wait", "--state=done"], ["send", "--raw=x"]]) {
    expect(await grid.cli([...args, "nobody"])).toMatchObject(buildExpectedError(/nobody|terminal/));
  }
  expect(await grid.cli(["stop", ""])).toMatchObject(buildExpectedError(/no session has the id or name/));
  expect((await grid.session(session)).live).toBe(true);
});

test("an ambiguous prefix stops nothing", async ({ grid }) => {
  const initials = [];
  while (new Set(initials).size === initials.length) initials.push((await grid.start({ worktree: false })).id[0]);
  expect(await grid.cli(["stop", initials.at(-1)])).toMatchObject(
    buildExpectedError(/more than one|several|ambiguous/),
  );
  expect((await grid.sessions()).every(({ live }) => live)).toBe(true);
});

test("screen prints the screen, and with --history what has scrolled off, also once stopped", async ({ grid }) => {
  const session = await startShell(grid);
  await runInShell(grid, session, "seq -f '行 %g' 3000");
  const numbered = async (...flags) => (await grid.cli(["screen", session.id, ...flags])).stdout.match(/^行 \d+$/gm);
  const all = Array.from({ length: 3000 }, (_, index) => `行 ${index + 1}`);
  const { rows } = JSON.parse((await grid.cli(["screen", session.id, "--json"])).stdout);
  expect(await numbered()).toEqual(all.slice(-(rows - 2)));
  expect(await numbered("--history")).toEqual(all);
  await grid.cli(["stop", session.id]);
  await grid.restart();
  expect(await numbered("--history")).toEqual(all);
});

test("send --raw types exactly its bytes, and refuses once the program has ended", async ({ grid }) => {
  const session = await startShell(grid);
  await grid.type(session, "stty raw -echo; echo ready$?; head -c 6 | od -An -tx1; exit\r");
  await grid.waitForText(session, "ready0");
  expect(await grid.cli(["send", session.id, "--raw", "あ\x1b\x03\r"])).toMatchObject({ code: 0 });
  await grid.waitForText(session, "e3 81 82 1b 03 0d");
  await grid.waitForState(session, "stopped");
  expect((await grid.cli(["send", session.id, "--raw", "x"])).code).toBe(1);
});

test("wait returns at one of the states, and fails at its timeout", async ({ grid }) => {
  const session = await startShell(grid);
  const wait = (...flags) => grid.cli(["wait", session.id, ...flags]);
  expect(await wait("--state", "idle")).toMatchObject({ code: 0 });
  expect(await wait("--state", "done", "--timeout", "0")).toMatchObject(buildExpectedError(/idle/));
  expect((await wait("--state", "dun")).stderr).toMatch(/dun.*done/s);
  const waiting = wait("--state", "done,failed", "--json");
  await grid.type(session, "exit 3\r");
  expect(JSON.parse((await waiting).stdout)).toMatchObject({ state: "failed", exit: { code: 3 } });
});

test("without a server, a command says how to start one", async ({ grid }) => {
  await grid.kill();
  for (const args of [["ls"], ["open"], ["new", "--agent", "shell"]]) {
    expect(await grid.cli(args)).toMatchObject(buildExpectedError(/agentgrid serve/));
  }
});
