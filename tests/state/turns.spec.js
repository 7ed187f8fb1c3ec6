// The cases that must hold with and without OSC 7501.
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  AGENTS,
  answerRequest,
  forEachAgent,
  killAgent,
  sendPrompt,
  WITHOUT_OSC_7501,
  waitForRequest,
} from "../support/agents.js";
import { expect, test } from "../support/index.js";

const SUBAGENT_TYPES = { claude: "general-purpose", codex: "default" };

const sliceFromFirst = (states, state) => states.slice(states.indexOf(state));

forEachAgent({ ...AGENTS, ...WITHOUT_OSC_7501 }, (agent) => {
  test("approvals of a command, a second command and an edit each wait, and run at once", async ({ grid }) => {
    const stream = await grid.stream();
    const [silent, finalReply] = [grid.model.gate(), grid.model.gate()];
    const waitForStreamedState = (state) => expect.poll(() => stream.states(session).at(-1)).toBe(state);
    const file = join(grid.home, "notes 日本語.txt");
    const script = [
      { calls: [{ command: "touch first.txt", justification: "Make a file" }, { command: silent.command }] },
      { edit: file, content: "a line\n" },
      { replyText: "All three are done.", after: finalReply },
    ];
    const session = await grid.start({ agent, script, prompt: "Do three things" });

    const first = await waitForRequest(grid, session, "touch first.txt");
    expect(first).toMatchObject({ kind: "command", body: "touch first.txt", note: "Make a file" });
    expect((await grid.session(session)).reason).toBe("Run `touch first.txt`?");
    await answerRequest(grid, session, first);
    const second = await waitForRequest(grid, session, "wait-for");
    expect(second.id).not.toBe(first.id);
    await waitForStreamedState("waiting");
    // The command prints nothing and cannot end yet, so no hook reports the approval.
    expect(await answerRequest(grid, session, second)).toMatchObject({ state: "running" });
    await waitForStreamedState("running");

    silent.open();
    const edit = await waitForRequest(grid, session, "notes 日本語.txt");
    expect(edit).toMatchObject({ kind: "edit", body: expect.stringContaining("+a line") });
    await waitForStreamedState("waiting");
    await answerRequest(grid, session, edit);
    await waitForStreamedState("running");
    finalReply.open();
    await grid.waitForState(
      session,
      (snapshot) => snapshot.state === "done" && snapshot.last_reply === "All three are done.",
    );
    expect(await grid.session(session)).toMatchObject({ unread: true, last_prompt: "Do three things" });
    expect([file, join(session.cwd, "first.txt")].filter(existsSync)).toHaveLength(2);
    await waitForStreamedState("done");
    // The second dialog may replace the first directly, and then both commands share one waiting state.
    expect(sliceFromFirst(stream.states(session), "running").join(" ")).toMatch(
      /^running( waiting running){2,3} done$/,
    );
  });

  test("a denial and Esc in mid-turn are idle, an API error fails, and the next good turn clears it", async ({
    grid,
  }) => {
    const stream = await grid.stream();
    const session = await grid.start({ agent, script: [{ command: "touch denied.txt" }] });
    await answerRequest(grid, session, await waitForRequest(grid, session), "deny");
    await grid.waitForState(session, (snapshot) => snapshot.state === "idle" && snapshot.cause === "interrupted");
    expect(existsSync(join(session.cwd, "denied.txt"))).toBe(false);

    await sendPrompt(
      grid,
      session,
      grid.model.script([{ replyText: "Thinking aloud.\n\nMore\n", until: grid.model.gate() }]),
    );
    await grid.waitForText(session, "Thinking aloud.");
    await grid.waitForState(session, "running");
    await grid.type(session, "\x1b");
    await grid.waitForState(session, "idle");

    await sendPrompt(grid, session, grid.model.script([{ error: 400, message: "No such model" }]));
    await grid.waitForState(
      session,
      (snapshot) => snapshot.state === "failed" && snapshot.reason.includes("No such model"),
    );
    expect(await grid.session(session)).toMatchObject({ cause: "api_error", live: true });
    expect(stream.states(session)).not.toContain("done");

    // Without a subscription's headers, 429 is no usage limit. After each, Claude hints in its input box.
    for (const error of [429, 401]) {
      await sendPrompt(grid, session, grid.model.script([{ error }]));
      // The reason may have the model's port too.
      const hasExpectedError = ({ cause, reason }) =>
        cause === "api_error" && new RegExp(`\\b${error}\\b`).test(reason);
      await grid.waitForState(session, hasExpectedError);
    }

    await sendPrompt(grid, session, "Try again");
    await grid.waitForState(session, "done");
  });

  test("a sub-agent's approval waits, and the session is not done before the sub-agent is", async ({ grid }) => {
    const stream = await grid.stream({ browser: "a" });
    const listAlertKinds = () => stream.alerts().map(({ kind }) => kind);
    const [start, end] = [grid.model.gate(), grid.model.gate()];
    const subagent = [
      { command: "touch child.txt", after: start },
      { replyText: "Made it.", after: end },
    ];
    const session = await grid.start({ agent, script: [{ subagent }, { replyText: "It is on its way." }] });
    await grid.waitForState(session, (snapshot) => snapshot.state === "running" && snapshot.cause === "subagents");
    start.open();
    const request = await waitForRequest(grid, session, "touch child.txt");
    expect(request.subagent).toBe(SUBAGENT_TYPES[agent]);
    // Alerts are debounced, so an immediate answer would cancel this one.
    await expect.poll(listAlertKinds).toEqual(["waiting"]);
    await answerRequest(grid, session, request);
    await end.reached;
    expect((await grid.session(session)).state).toBe("running");
    expect(stream.states(session)).not.toContain("done");
    end.open();
    await expect.poll(listAlertKinds).toEqual(["waiting", "done"]);
  });

  test("done survives a draft and a background command, a new conversation is idle, and a crash fails", async ({
    grid,
  }) => {
    const server = grid.model.gate();
    const session = await grid.start({
      agent,
      script: [{ background: server.command }, { replyText: "It is serving." }],
    });
    await grid.waitForState(session, "done");
    await grid.type(session, "half");
    await grid.waitForText(session, /[›❯]\shalf/);
    expect((await grid.session(session)).state).toBe("done");
    await grid.type(session, "\x15");
    await sendPrompt(grid, session, agent === "claude" ? "/clear" : "/new", { when_ready: true });
    if (agent === "codex") {
      await grid.waitForText(session, "Where should the new conversation run?");
      await grid.type(session, "\r");
    }
    await grid.waitForState(session, "idle");

    await sendPrompt(grid, session, grid.model.script([{ command: "touch later.txt" }]), { when_ready: true });
    await waitForRequest(grid, session, "touch later.txt");
    killAgent(grid, agent);
    expect(await grid.waitForState(session, "failed")).toMatchObject({ reason: "killed by SIGKILL", request: null });
  });
});

forEachAgent(
  { ...AGENTS, ...WITHOUT_OSC_7501 },
  (agent) => {
    test("a usage limit fails with its reset time", async ({ grid }) => {
      const resets = (Math.floor(Date.now() / 1000) + 3600) * 1000;
      const session = await grid.start({ agent, script: [{ usageLimit: resets }] });
      const limited = await grid.waitForState(session, (snapshot) => snapshot.cause === "usage_limit");
      expect(limited).toMatchObject({ state: "failed", resets_at: resets });
    });
  },
  { subscription: true },
);
