// Our hooks are added for one launch. The user's own configuration keeps working and is never written.
import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { sendPrompt, typeAtDialog, waitForInputBox } from "../support/agents.js";
import { expect, getTile, test, waitUntil } from "../support/index.js";

const touchOnStop = (file) => ({ hooks: { Stop: [{ hooks: [{ type: "command", command: `touch ${file}` }] }] } });
const SCRIPT = [{ replyText: "All done." }];

async function expectOurHooks(grid, session) {
  await grid.waitForState(session, "done");
  for (const event of ["SessionStart", "UserPromptSubmit", '"Stop"']) {
    await waitUntil(() => grid.events(session).includes(event), event);
  }
}

for (const form of ["a file", "inline JSON"]) {
  test(`Claude Code runs the user's hooks and status line, and --settings as ${form}`, async ({ grid }) => {
    const markerFiles = ["global", "flag"].map((name) => join(grid.root, name));
    const settings = JSON.stringify({
      ...touchOnStop(markerFiles[0]),
      statusLine: { type: "command", command: "echo my own status" },
    });
    const file = grid.write(".claude/settings.json", settings);
    const extra = JSON.stringify(touchOnStop(markerFiles[1]));
    const args = form === "a file" ? ["--settings", grid.write("my settings.json", extra)] : [`--settings=${extra}`];
    const session = await grid.start({ agent: "claude", permission_mode: "manual", args, script: SCRIPT });

    await expectOurHooks(grid, session);
    await waitUntil(() => markerFiles.every(existsSync));
    await grid.waitForText(session, "my own status");
    expect(readFileSync(file, "utf8")).toBe(settings);
    expect(grid.git(["status", "--short", "--ignored"], session.cwd)).toBe("");
  });
}

test("Codex runs our hooks unasked and the user's once trusted, and its config gains nothing of ours", async ({
  grid,
}) => {
  const config = () => readFileSync(join(grid.home, ".codex/config.toml"), "utf8");
  await expectOurHooks(grid, await grid.start({ agent: "codex", script: SCRIPT }));
  expect(config()).not.toMatch(/hooks|agentgrid_/i);

  const markerFile = join(grid.root, "mine");
  grid.write(".codex/hooks.json", JSON.stringify(touchOnStop(markerFile)));
  const session = await grid.start({ agent: "codex", script: SCRIPT });
  await grid.waitForText(session, "Trust all and continue");
  await grid.waitForState(session, "waiting");
  await typeAtDialog(grid, session, "2");
  await grid.type(session, "\r");
  await expectOurHooks(grid, session);
  await waitUntil(() => existsSync(markerFile));
  expect(config()).not.toContain("session-flags");
});

test("a repository's Codex hooks are not trusted along with ours", async ({ grid }) => {
  const markerFile = join(grid.root, "from-the-repository");
  grid.write("demo/.codex/hooks.json", JSON.stringify(touchOnStop(markerFile)));
  grid.git(["add", "."]);
  grid.git(["commit", "-m", "Add a hook"]);
  const session = await grid.start({ agent: "codex", script: SCRIPT });
  await grid.waitForText(session, "Continue without trusting");
  await grid.waitForState(session, "waiting");
  await typeAtDialog(grid, session, "\x1b");
  await expectOurHooks(grid, session);
  expect(existsSync(markerFile)).toBe(false);
});

test("the hook prints nothing and succeeds, whatever it is given", async ({ grid }) => {
  for (const env of [{}, { AGENTGRID_SESSION: "gone" }, { AGENTGRID_SESSION: (await grid.start()).id }]) {
    for (const input of ["", "not JSON", '{"hook_event_name":"Stop"}']) {
      expect(await grid.cli(["hook"], { input, env })).toEqual({ code: 0, stdout: "", stderr: "" });
    }
  }
});

test("an agent without hooks, or without a transcript, is marked on its tile and in ls", async ({ grid, page }) => {
  const start = (agent, ...args) => grid.start({ agent, args, script: [{ replyText: "Ready." }] });
  const sound = [await start("claude"), await start("codex"), await grid.start({ agent: "codex" })];
  await grid.waitForState(sound[1], ({ last_reply }) => last_reply === "Ready.");
  await grid.cli(["stop", sound[1].id]);
  sound[1] = await grid.start({ agent: "codex", repo: sound[1].cwd, worktree: false, args: ["resume", "--last"] });
  await grid.waitForText(sound[1], "Ready.");
  // Codex raises no hook for these turns, in a new conversation or in one that has a name.
  for (const session of [sound[2], sound[1]]) {
    await waitForInputBox(grid, session);
    await grid.type(session, "!ls");
    await grid.waitForText(session, /^! ?ls/m);
    await typeAtDialog(grid, session, "\r");
  }
  for (const session of sound) await grid.waitForState(session, "done");
  const sessionWithoutHooks = await start("codex", "--disable", "hooks");
  const unsaved = await start("claude", "--settings", '{"env":{"CLAUDE_CODE_SKIP_PROMPT_HISTORY":"1"}}');
  await grid.signIn(page);
  await expect(getTile(page, sessionWithoutHooks).getByRole("button", { name: "No hooks" })).toBeVisible();
  await getTile(page, unsaved).getByRole("button", { name: "Not saved" }).click();
  await expect(page.getByRole("dialog", { name: "Not saved" })).toContainText("cannot be resumed");
  const flags = await Promise.all(
    [...sound, sessionWithoutHooks, unsaved].map(async (session) => (await grid.session(session)).flags),
  );
  expect(flags).toEqual([[], [], [], ["no_hooks"], ["no_transcript"]]);
});

test("hooks that stop firing in mid-session are detected, and so is their recovery", async ({ grid }) => {
  const session = await grid.start({ agent: "claude", script: [{ replyText: "Ready." }] });
  // A prompt that comes before a turn's end is reported would run on in that turn.
  await grid.waitForState(session, ({ state, last_reply }) => state === "done" && last_reply === "Ready.");
  const turn = async (replyText) => {
    const after = grid.model.gate();
    await sendPrompt(grid, session, grid.model.script([{ replyText, after }]));
    await grid.waitForState(session, "running");
    after.open();
    await grid.waitForState(session, "done");
  };
  const binaries = join(grid.state, "bin");
  renameSync(binaries, `${binaries}.away`);
  for (const replyText of ["Apricot.", "Banana."]) await turn(replyText);
  await grid.waitForState(session, ({ missing }) => missing === "no_hooks");
  renameSync(`${binaries}.away`, binaries);
  await turn("Cherry.");
  await grid.waitForState(session, ({ missing }) => missing === null);
});
