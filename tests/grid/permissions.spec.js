// What the CLI may do from a session's tile.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { TestServer } from "../support/grid.js";
import { expect, test } from "../support/index.js";
import { TIMEOUT_MS } from "../support/wait.js";

/** Runs the CLI with the variables of `session`'s tile in `grid`, against the state directory of `targetGrid`. */
function runInTile(grid, session, args, targetGrid = grid) {
  const [build] = readdirSync(join(grid.state, "bin"));
  const env = { AGENTGRID_SESSION: session.id, AGENTGRID_BIN: join(grid.state, "bin", build, "agentgrid") };
  return targetGrid.cli(args, { env });
}

const matchError = (text) => ({ code: 1, stderr: expect.stringContaining(text) });

test("a shell tile gets a sign-in link, and neither an agent nor a removed session does", async ({ grid }) => {
  const shell = await grid.start();
  const agent = await grid.start({ agent: "codex" });
  for (const command of ["open", "serve"]) {
    expect((await runInTile(grid, shell, [command, "--no-open"])).stdout).toContain("#code=");
    expect(await runInTile(grid, agent, [command, "--no-open"])).toMatchObject(matchError("sign a browser in"));
  }
  await grid.api("DELETE", `/sessions/${shell.id}`);
  expect(await runInTile(grid, shell, ["open", "--no-open"])).toMatchObject(matchError("names no session"));
});

test("a tile keeps its rights against another state directory", async ({ grid }) => {
  const shell = await grid.start();
  const agent = await grid.start({ agent: "codex", permission_mode: "read-only" });
  const otherGrid = await TestServer.start();
  try {
    const newShell = ["new", "--agent", "shell"];
    expect(await runInTile(grid, shell, newShell, otherGrid)).toMatchObject({ code: 0 });
    expect(await runInTile(grid, agent, newShell, otherGrid)).toMatchObject(matchError("wider permissions"));
    await grid.kill();
    expect(await runInTile(grid, shell, newShell, otherGrid)).toMatchObject(matchError("names no session"));
    expect(await runInTile(grid, shell, ["ls"], otherGrid)).toMatchObject({ code: 0 });
  } finally {
    otherGrid.close();
  }
});

function waitForArgument(grid, argument) {
  const listCommands = () => grid.processes().map(({ command }) => command);
  return expect.poll(listCommands).toContainEqual(expect.stringContaining(argument));
}

function prependCodexConfig(grid, setting) {
  const config = readFileSync(join(grid.home, ".codex/config.toml"), "utf8");
  grid.write(".codex/config.toml", `${setting}\n${config}`);
}

/** Resolves to the records of `session`'s transcript once its turn is done. */
async function readTranscript(grid, session) {
  await grid.waitForState(
    session,
    ({ state, cause, activity }) => (state === "done" || cause === "asleep") && activity?.finished,
  );
  const [, path] = grid.events(session).match(/"transcript_path":"([^"]+)"/);
  return readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);
}

async function startFromTile(grid, caller, args) {
  const { stdout, stderr } = await runInTile(grid, caller, [...args, "--prompt", "Hello", "--json"]);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("the user's Codex config does not widen a session that an agent starts", async ({ grid }) => {
  prependCodexConfig(grid, 'sandbox_mode = "danger-full-access"\napprovals_reviewer = "auto_review"');
  const readContext = async (session) =>
    (await readTranscript(grid, session)).findLast(({ type }) => type === "turn_context").payload;
  const caller = await grid.start({ agent: "claude", permission_mode: "acceptEdits", worktree: false });
  const humanSession = await grid.start({ agent: "codex", worktree: false, prompt: "Hello" });
  expect(await readContext(humanSession)).toMatchObject({ sandbox_policy: { type: "danger-full-access" } });
  expect(await runInTile(grid, caller, ["send", humanSession.id, "Hello"])).toMatchObject(matchError("wider"));
  await grid.api("POST", `/sessions/${humanSession.id}/stop`);
  expect(await runInTile(grid, caller, ["resume", humanSession.id])).toMatchObject(matchError("wider"));

  const [conversation] = await grid.api("GET", `/conversations?agent=codex&path=${grid.repo}`);
  for (const command of [["delegate"], ["new", "--conversation", conversation.id]]) {
    const session = await startFromTile(grid, caller, [...command, "--agent", "codex"]);
    expect(await readContext(session), command[0]).toMatchObject({
      sandbox_policy: { type: "workspace-write" },
      approvals_reviewer: "user",
    });
  }
});

test("the user's Claude settings do not widen a session that an agent starts", async ({ grid }) => {
  const settings = { permissions: { defaultMode: "bypassPermissions" }, skipDangerousModePermissionPrompt: true };
  grid.write(".claude/settings.json", JSON.stringify(settings));
  const caller = await grid.start({ agent: "codex", permission_mode: "auto-review" });
  await startFromTile(grid, caller, ["new", "--agent", "claude"]);
  await waitForArgument(grid, "--permission-mode=auto");
});

test("a session without a named mode has the mode that its transcript records", async ({ grid }) => {
  const manualSession = await grid.start({ agent: "claude", prompt: "Hello" });
  const writingSession = await grid.start({ agent: "codex", prompt: "Hello" });
  const unpromptedSession = await grid.start({ agent: "codex" });
  await readTranscript(grid, manualSession);
  await readTranscript(grid, writingSession);
  const sendPrompt = (caller, target) => runInTile(grid, caller, ["send", target.id, "Hello again"]);
  expect(await sendPrompt(manualSession, writingSession)).toMatchObject(matchError("wider"));
  expect(await sendPrompt(writingSession, unpromptedSession)).toMatchObject(
    matchError("started without a permission mode"),
  );
  expect(await sendPrompt(writingSession, manualSession)).toMatchObject({ code: 0 });
});

/** Switches Claude Code from accepting edits to plan mode, or Codex to the `/permissions` option `codexOption`. */
async function changeMode(grid, session, codexOption) {
  if (session.agent === "claude") {
    await grid.type(session, "\x1b[Z");
    return grid.waitForText(session, "plan mode on");
  }
  await grid.api("POST", `/sessions/${session.id}/prompt`, { text: "/permissions", when_ready: true });
  await grid.waitForText(session, "Update Model Permissions");
  // Codex discards a key that follows the opening of a menu too closely.
  await expect(async () => {
    const isMenuOpen = (await grid.screen(session)).includes("Update Model Permissions");
    if (isMenuOpen) await grid.type(session, codexOption);
    expect(isMenuOpen).toBe(false);
  }).toPass({ intervals: [500], timeout: TIMEOUT_MS });
  await expect
    .poll(async () => JSON.stringify((await readTranscript(grid, session)).at(-1)))
    .toContain("thread_settings_applied");
}

for (const [agent, mode, expectedArgument] of [
  ["claude", "acceptEdits", "--permission-mode=plan"],
  ["codex", "full-access", "workspace-write"],
]) {
  test(`a mode that the user narrows in ${agent} survives a resume`, async ({ grid }) => {
    const session = await grid.start({ agent, permission_mode: mode, prompt: "Hello" });
    await readTranscript(grid, session);
    await changeMode(grid, session, "1");
    for (const command of ["stop", "resume"]) await grid.cli([command, session.id]);
    await waitForArgument(grid, expectedArgument);
  });
}

test("a change of mode between turns counts at once", async ({ grid }) => {
  const caller = await grid.start({ agent: "claude", permission_mode: "acceptEdits" });
  const target = await grid.start({ agent: "codex", permission_mode: "read-only", prompt: "Hello" });
  await grid.waitForState(caller, "idle");
  await readTranscript(grid, target);
  await changeMode(grid, caller);
  await changeMode(grid, target, "1");
  expect(await runInTile(grid, caller, ["send", target.id, "Hello again"])).toMatchObject(matchError("wider"));
});

test("an agent starts an editing session only in its own directory or a new worktree", async ({ grid }) => {
  const caller = await grid.start({ agent: "codex", permission_mode: "workspace-write" });
  const startIn = (directory, ...args) =>
    runInTile(grid, caller, ["new", "--agent", "codex", "--no-worktree", "--repo", directory, ...args]);
  expect(await startIn(grid.repo)).toMatchObject(matchError("outside its own directory"));
  expect(await startIn(grid.repo, "--permission-mode", "read-only")).toMatchObject({ code: 0 });
  expect(await startIn(caller.cwd)).toMatchObject({ code: 0 });
});

test("a headless agent in a shell tile is not taken for the user", async ({ grid }) => {
  const shell = await grid.start({ worktree: false });
  const command = `${grid.binary} new --agent shell > ${grid.home}/output 2>&1`;
  await grid.type(
    shell,
    `claude -p '${grid.model.script([{ approvedCommand: command }, { replyText: "Finished." }])}'\r`,
  );
  await grid.waitForText(shell, "Finished.");
  expect(readFileSync(join(grid.home, "output"), "utf8")).toContain("wider permissions");
});
