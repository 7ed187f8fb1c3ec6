// After a reboot, each tile continues its own conversation.
import { rmSync } from "node:fs";
import { getTranscriptDirectory, listTranscripts } from "../activity/helpers.js";
import { AGENTS, forEachAgent, sendPrompt, waitForRequest } from "../support/agents.js";
import { expect, getTile, test, waitForTileText, waitUntil } from "../support/index.js";
import { readText } from "../work/helpers.js";
import { getNextTurnContext, isDone, simulateReboot, startNewConversation, waitForTranscript } from "./helpers.js";

const findCommand = (grid, text) => grid.processes().find(({ command }) => command.includes(text))?.command;

forEachAgent(AGENTS, (agent) => {
  test("sessions in one directory resume their own conversations with their options, and send nothing", async ({
    grid,
  }) => {
    const permission_mode = agent === "claude" ? "acceptEdits" : "read-only";
    const start = (replyText, more) => grid.start({ agent, worktree: false, script: [{ replyText }], ...more });
    const first = await start("Apricot.", { permission_mode });
    await grid.waitForState(first, isDone("Apricot."));
    const [second, unused] = [await start("Banana."), await grid.start({ agent })];
    await grid.waitForState(second, isDone("Banana."));
    await startNewConversation(grid, second, "Banana.");
    await sendPrompt(grid, second, grid.model.script([{ replyText: "Cherry." }]), { when_ready: true });
    await grid.waitForState(second, isDone("Cherry."));
    await waitForTranscript(grid, second, "Cherry");

    await simulateReboot(grid);
    await grid.waitForState(unused, (snapshot) => snapshot.state === "stopped" && snapshot.cause === "lost");
    const requests = grid.model.requests.length;
    expect(await grid.cli(["resume", "--all"])).toMatchObject({ code: 0, stderr: "" });
    await grid.waitForText(first, "Apricot.");
    await grid.waitForText(second, "Cherry.");
    expect(grid.model.requests).toHaveLength(requests);
    expect(findCommand(grid, permission_mode)).toContain("resume");

    expect((await getNextTurnContext(grid, first)).match(/Apricot|Banana|Cherry/g)).toEqual(["Apricot"]);
    expect((await getNextTurnContext(grid, second)).match(/Apricot|Banana|Cherry/g)).toEqual(["Cherry"]);
    expect(await getNextTurnContext(grid, unused)).not.toMatch(/Apricot|Banana|Cherry/);
  });
});

forEachAgent(AGENTS, (agent) => {
  test("a turn that was cut off is marked until it is continued, and Continue all skips a stopped one", async ({
    grid,
    page,
  }) => {
    const finished = await grid.start({ agent, script: [{ replyText: "Apricot." }] });
    const startTurn = async () => {
      const gate = grid.model.gate();
      const session = await grid.start({
        agent,
        script: [
          { edit: "a.txt", content: "a" },
          { replyText: "Never.", after: gate },
        ],
        permission_mode: agent === "claude" ? "acceptEdits" : undefined,
      });
      await gate.reached;
      await waitUntil(() => grid.events(session).includes("PostToolUse"));
      expect(await grid.waitForState(session, "running")).toMatchObject({ detail: null });
      return session;
    };
    const [interrupted, stopped] = await Promise.all([startTurn(), startTurn()]);
    await Promise.all([grid.waitForState(finished, "done"), waitForTranscript(grid, finished, "Apricot")]);
    await grid.cli(["stop", stopped.id]);
    const sessionWithoutWorktree = await grid.start();
    rmSync(sessionWithoutWorktree.cwd, { recursive: true });
    // The markers persist across a second termination.
    for (let round = 0; round < 2; round++) {
      await simulateReboot(grid);
      await grid.waitForState(interrupted, "stopped");
      await grid.waitForState(stopped, "stopped");
      await grid.cli(["resume", stopped.id]);
      await grid.cli(["resume", "--all"]);
      await grid.waitForText(finished, "Apricot.");
      expect(await grid.waitForState(interrupted, "idle")).toMatchObject({ cause: "cut_off" });
      expect(await grid.waitForState(stopped, "idle")).toMatchObject({ cause: "stopped_mid_turn" });
    }
    expect(await grid.waitForState(finished, "idle")).toMatchObject({ cause: null });

    grid.model.script([{ replyText: "Banana." }], "Your last turn was cut off");
    await grid.signIn(page);
    await page.getByRole("button", { name: "Resume all 1" }).click();
    await page.getByRole("button", { name: "Continue all 1" }).click();
    expect(await grid.waitForState(interrupted, isDone("Banana."))).toMatchObject({ cause: null });
    expect(await grid.session(stopped)).toMatchObject({ cause: "stopped_mid_turn", queued_prompt: null });
    await getTile(page, stopped).getByRole("button", { name: "Continue" }).click();
    expect(await grid.waitForState(stopped, isDone("Banana."))).toMatchObject({ cause: null });
    await expect(page.getByRole("button", { name: "Continue" })).toHaveCount(0);
    expect(await grid.session(finished)).toMatchObject({ state: "idle", queued_prompt: null });
  });

  test("the page resumes a tile, and picks up a conversation from outside", async ({ grid, page }) => {
    const outside = await grid.start({ agent: "shell", worktree: false });
    const prompt = grid.model.script([{ replyText: "Apricot." }], "Name a fruit");
    await sendPrompt(grid, outside, `${agent} ${agent === "codex" ? "--no-daemon" : ""} '${prompt}'`);
    await grid.waitForState(outside, "done");
    const listConversations = () =>
      grid.api("GET", `/conversations?${new URLSearchParams({ agent, path: grid.repo })}`);
    await expect.poll(listConversations).toMatchObject([{ title: "Name a fruit" }]);
    await waitUntil(() =>
      listTranscripts(getTranscriptDirectory(grid, agent)).some((path) => readText(path).includes("Apricot.")),
    );
    await grid.api("DELETE", `/sessions/${outside.id}`);

    await grid.signIn(page);
    await page.getByRole("button", { name: "New session" }).first().click();
    await page.getByRole("radio", { name: agent === "claude" ? "Claude Code" : "Codex" }).check();
    await page.getByLabel("Conversation").selectOption((await listConversations())[0].id);
    await page.getByRole("button", { name: "Start", exact: true }).click();
    const session = await waitUntil(async () => (await grid.sessions()).find(({ live }) => live));
    expect(session.cwd).toBe(grid.repo);
    await waitForTileText(getTile(page, session), "Apricot.");

    await grid.api("POST", `/sessions/${session.id}/stop`);
    await getTile(page, session).getByRole("button", { name: "Resume" }).click();
    await grid.waitForState(session, "idle");
    await sendPrompt(grid, session, grid.model.script([{ command: "touch again.txt" }]), { when_ready: true });
    await waitForRequest(grid, session, "touch again.txt");
    await waitForTileText(getTile(page, session), /Apricot\.[\s\S]*1\. Yes/);
  });

  test("extra arguments choose a conversation, or give a prompt, only once; a cleared one resumes empty", async ({
    grid,
  }) => {
    const earlier = await grid.start({ agent, worktree: false, script: [{ replyText: "Banana." }] });
    await grid.waitForState(earlier, isDone("Banana."));
    await waitForTranscript(grid, earlier, "Banana");
    await grid.cli(["stop", earlier.id]);
    const prompt = grid.model.script([{ replyText: "Apricot." }]);
    const args = agent === "claude" ? ["--continue", prompt] : ["resume", "--last", prompt];
    const session = await grid.start({ agent, worktree: false, args });
    await grid.waitForState(session, isDone("Apricot."));
    await waitForTranscript(grid, session, "Apricot");
    expect(await grid.api("GET", "/search?text=Banana")).toMatchObject([{ session: earlier.id }]);
    await grid.cli(["stop", session.id]);
    await grid.cli(["resume", session.id]);
    expect((await getNextTurnContext(grid, session)).match(/Apricot|Banana/g)).toEqual(["Banana", "Apricot"]);
    await startNewConversation(grid, session, "Still here.");
    await grid.waitForState(session, "idle");
    await grid.cli(["stop", session.id]);
    await grid.cli(["resume", session.id]);
    expect(await getNextTurnContext(grid, session)).not.toContain("Apricot");
  });
});

test("after a reboot the page shows the last screens, and Resume all keeps a shell's output", async ({
  grid,
  page,
}) => {
  const session = await grid.start({ tmux: true, prompt: "echo before $((1 + 1))" });
  const stopped = await grid.start();
  await grid.cli(["stop", stopped.id]);
  await grid.waitForText(session, "before 2");
  expect((await grid.cli(["resume", session.id])).stderr).toContain("has not ended");
  // A system shutdown sends a termination signal first.
  const keeper = grid.processes().find(({ command }) => command.includes(" keeper ") && command.includes(session.id));
  process.kill(keeper.pid, "SIGTERM");
  await grid.waitForState(session, "stopped");
  await simulateReboot(grid);

  await grid.signIn(page);
  await waitForTileText(getTile(page, session), "before 2");
  await page.getByRole("button", { name: "Resume all" }).click();
  await grid.waitForState(session, (snapshot) => snapshot.live && snapshot.tmux_attach !== null);
  await sendPrompt(grid, session, "echo after $((1 + 2))");
  await waitForTileText(getTile(page, session), /before 2[\s\S]*after 3/);
  expect((await grid.screen(session)).match(/^before 2/gm)).toHaveLength(1);
  expect((await grid.session(stopped)).state).toBe("stopped");
});

test("programs that a shutdown ends before their keepers are resumed too", async ({ grid }) => {
  grid.configure('[agents.server]\ncommand = ["sleep", "1000"]\n');
  const sessions = await Promise.all(Array.from({ length: 6 }, () => grid.start({ agent: "server", worktree: false })));
  const programs = () => grid.processes().filter(({ command }) => /^\S*sleep 1000$/.test(command));
  const running = await waitUntil(() => programs().length === sessions.length && programs());
  for (const { pid, parent } of running) {
    process.kill(parent, "SIGSTOP");
    process.kill(pid, "SIGTERM");
    process.kill(parent, "SIGTERM");
  }
  await waitUntil(() => programs().length === 0);
  for (const { parent } of running) process.kill(parent, "SIGCONT");
  for (const session of sessions) expect((await grid.waitForState(session, ({ live }) => !live)).cause).toBe("lost");
});

test("a removed session keeps its position until it is purged, and comes back with a pane of its own", async ({
  grid,
}) => {
  const start = () => grid.start({ name: "same", tmux: true });
  const first = await start();
  await grid.api("DELETE", `/sessions/${first.id}`);
  const second = await start();
  expect(second.cwd).not.toBe(first.cwd);
  await grid.api("POST", `/removed/${first.id}/restore`);
  const resumed = await grid.api("POST", `/sessions/${first.id}/resume`);
  expect(resumed.cwd).toBe(first.cwd);
  expect(resumed.tmux_attach).not.toBe(second.tmux_attach);

  for (const { id } of [first, second]) await grid.api("DELETE", `/sessions/${id}`);
  await grid.api("DELETE", `/removed/${first.id}`);
  expect((await start()).cwd).toBe(first.cwd);
});
