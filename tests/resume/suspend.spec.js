// Sleep, and the cap on running agents.
import { AGENTS, expectApiError, forEachAgent, sendPrompt } from "../support/agents.js";
import { expect, test } from "../support/index.js";

const suspendSession = (grid, session) => grid.api("POST", `/sessions/${session.id}/sleep`);
const isAsleep = ({ cause }) => cause === "asleep";

forEachAgent(AGENTS, (agent) => {
  test("only a finished session with nothing to lose sleeps, and a prompt wakes it", async ({ grid }) => {
    const gate = grid.model.gate();
    const subagent = [{ replyText: "Helped.", after: gate }];
    const session = await grid.start({ agent, script: [{ subagent }, { replyText: "Apricot." }] });
    await gate.reached;
    await grid.waitForState(session, ({ cause }) => cause === "subagents");
    await expectApiError(suspendSession(grid, session), "cannot_sleep");
    gate.open();
    await grid.waitForState(session, (snapshot) => snapshot.state === "done" && snapshot.last_reply !== null);
    await grid.type(session, "half");
    await grid.waitForText(session, /[›❯]\shalf/);
    expect((await grid.cli(["sleep", session.id])).stderr).toContain("a draft");
    await sendPrompt(grid, session, "Later", { when_ready: true });
    expect((await grid.cli(["sleep", session.id])).stderr).toContain("a prompt is queued");
    await grid.api("DELETE", `/sessions/${session.id}/prompt`);
    await grid.type(session, "\x15");
    await expect.poll(async () => (await grid.cli(["sleep", session.id])).code).toBe(0);
    expect(await grid.session(session)).toMatchObject({ state: "stopped", cause: "asleep", unread: true });
    await expect.poll(() => grid.processes().filter(({ command }) => command.includes(`/${agent} `))).toEqual([]);
    expect(await grid.screen(session)).toContain("Apricot.");

    const prompt = grid.model.script([{ background: grid.model.gate().command }, { replyText: "Awake." }]);
    expect((await grid.cli(["send", session.id, prompt])).code).toBe(0);
    await grid.waitForState(session, (snapshot) => snapshot.state === "done" && snapshot.last_reply === "Awake.");
    expect(JSON.stringify(grid.model.requests.findLast((request) => request.prompt === prompt).body)).toContain(
      "Apricot.",
    );
    expect((await grid.cli(["sleep", session.id])).stderr).toContain("background command");
  });
});

test("past the cap new agents queue, across a restart, until one sleeps by itself", async ({ grid }) => {
  grid.configure("max_running_agents = 1\n");
  const gate = grid.model.gate();
  const first = await grid.start({ agent: "claude", script: [{ replyText: "One.", after: gate }] });
  const dropped = await grid.start({ agent: "claude", script: [{ replyText: "Two." }] });
  const third = await grid.start({ agent: "codex", script: [{ replyText: "Three." }] });
  expect([dropped, third]).toMatchObject(Array(2).fill({ state: "starting", cause: "queued", live: false }));
  expect((await grid.start({ agent: "shell" })).live).toBe(true);
  expect((await grid.cli(["stop", dropped.id])).stdout).toContain("is stopped");

  grid.configure("max_running_agents = 1\nsleep_after_seconds = 1\n");
  await grid.restart();
  expect((await grid.session(third)).cause).toBe("queued");
  gate.open();
  await grid.waitForState(first, isAsleep);
  await grid.waitForState(third, (snapshot) => isAsleep(snapshot) && snapshot.last_reply === "Three.");

  // Its first prompt was never sent, so it is still pending.
  await grid.cli(["resume", dropped.id]);
  await grid.waitForState(dropped, (snapshot) => snapshot.last_reply === "Two.");

  // One that is resumed and left alone releases its slot again.
  await grid.cli(["resume", first.id]);
  await sendPrompt(grid, third, grid.model.script([{ replyText: "Four." }]));
  await grid.waitForState(third, (snapshot) => snapshot.last_reply === "Four.");
});
