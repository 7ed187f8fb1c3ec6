import { createHash } from "node:crypto";
import { join } from "node:path";
import { AGENTS, forEachAgent, sendPrompt } from "../support/agents.js";
import { expect, test } from "../support/index.js";
import {
  buildFailingSteps,
  EDIT_PERMISSION_MODES,
  finishAfterSubagents,
  getDelegations,
  getEvidence,
} from "./helpers.js";

const waitForFlag = (grid, session, flag) => grid.waitForState(session, ({ flags }) => flags.includes(flag));

forEachAgent(AGENTS, (agent) => {
  const startIn = (grid, script) =>
    grid.start({ agent, script, worktree: false, permission_mode: EDIT_PERMISSION_MODES[agent] });

  test("a sub-agent's repeated failure is flagged as a loop until the next prompt", async ({ grid }) => {
    const gate = grid.model.gate();
    const looping = [
      ...buildFailingSteps(2),
      { approvedCommand: "cat README.md" },
      ...buildFailingSteps(1),
      { replyText: "Fixed." },
    ];
    const session = await startIn(grid, [{ subagent: looping }, { replyText: "Done.", after: gate }]);
    await gate.reached;

    const { activity, state } = await waitForFlag(grid, session, "loop");
    expect(state).toBe("running");
    expect((await grid.cli(["ls"])).stdout).toContain("[loop]");
    expect(activity.flags).toMatchObject([{ kind: "loop", count: 3, subagent: expect.any(String) }]);
    expect((await getEvidence(grid, session, activity.flags[0])).call).toMatchObject({ failed: true, exit_code: 2 });
    await finishAfterSubagents(grid, session, gate, 1);
    await sendPrompt(grid, session, "Something else.");
    await grid.waitForState(session, ({ flags }) => flags.length === 0);
    expect((await getDelegations(grid, session)).delegations[0].flags).toEqual(["loop"]);
  });

  test("a spinner or a sleeping command is a stall, and a long build is not", async ({ grid }) => {
    grid.configure("[flags]\nstalled_after_seconds = 2\n");
    const model = grid.model.gate();
    // Each compiler ends between two samples, but lives long enough for a busy machine to list it.
    const building = await startIn(grid, [{ approvedCommand: "while :; do sleep 0.4; done" }]);
    await grid.waitForState(building, ({ activity }) => activity?.tool);
    const hanging = await startIn(grid, [
      { approvedCommand: "true" },
      { approvedCommand: "tail -f /dev/null", after: model },
    ]);
    await model.reached;
    expect((await waitForFlag(grid, hanging, "stalled")).activity.flags).toMatchObject([{ subject: "" }]);
    model.open();
    await grid.waitForState(hanging, ({ flags }) => flags.length === 0);
    const { activity, state } = await waitForFlag(grid, hanging, "stalled");
    expect(state).toBe("running");
    expect((await getEvidence(grid, hanging, activity.flags[0])).call.subject).toContain("tail -f");
    expect(await grid.session(building)).toMatchObject({ state: "running", flags: [] });
  });

  test("a nearly full context is flagged", async ({ grid }) => {
    const session = await startIn(grid, [{ replyText: "Ready." }]);
    const size = (await grid.waitForState(session, ({ activity }) => activity?.context_window)).activity.context_window;
    for (const [share, flags] of [
      [0.78, []],
      [0.82, ["context"]],
    ]) {
      const tokens = Math.round(size * share);
      await sendPrompt(grid, session, grid.model.script([{ replyText: "Read it all.", tokens }]), { when_ready: true });
      const snapshot = await grid.waitForState(session, ({ activity }) => activity.context_tokens >= tokens);
      expect(snapshot.flags).toEqual(flags);
    }
  });
});

test("a forwarder that answers by itself has not delegated; the plugin's jobs are listed", async ({ grid }) => {
  grid.configure('[flags.forwarders]\nrelay = "relay.sh"\n');
  const definition = (name) => `---\nname: ${name}\ndescription: Forwards a task\n---\nForward the task.\n`;
  grid.write("plugin/.claude-plugin/plugin.json", '{"name":"codex"}');
  grid.write("plugin/agents/codex-rescue.md", definition("codex-rescue"));
  grid.write(".claude/agents/relay.md", definition("relay"));
  grid.write("demo/codex-companion.mjs", "");
  const jobs = [
    { id: "task-1", status: "completed", title: "Review" },
    { id: "task-2", status: "running", pid: 2 ** 31 - 1 },
    { id: "task-3", status: "running", sessionId: "another" },
  ];
  const hash = createHash("sha256").update(grid.repo).digest("hex").slice(0, 16);
  grid.write(
    `.claude/plugins/data/codex-openai-codex/state/demo-${hash}/state.json`,
    JSON.stringify({ version: 1, jobs }),
  );

  const buildSubagentCall = (subagent_type, description, steps) => ({
    tool: "Agent",
    input: { description, subagent_type, prompt: grid.model.script([...steps, { replyText: "Codex says 2." }]) },
  });
  const calls = [
    buildSubagentCall("codex:codex-rescue", "Forwards", [{ approvedCommand: "node codex-companion.mjs task hello" }]),
    buildSubagentCall("codex:codex-rescue", "Only polls", [{ approvedCommand: "node codex-companion.mjs status" }]),
    buildSubagentCall("relay", "Answers", []),
    buildSubagentCall("general-purpose", "May answer", []),
  ];
  const gate = grid.model.gate();
  const args = ["--plugin-dir", join(grid.home, "plugin")];
  const session = await grid.start({
    agent: "claude",
    script: [{ calls }, { replyText: "Done.", after: gate }],
    args,
    worktree: false,
  });
  expect((await finishAfterSubagents(grid, session, gate, 4)).flags).toEqual(["not_delegated"]);
  const { delegations, summary } = await getDelegations(grid, session);
  expect(Object.fromEntries(delegations.map(({ description, flags }) => [description, flags]))).toEqual({
    Forwards: [],
    "Only polls": ["not_delegated"],
    Answers: ["not_delegated"],
    "May answer": [],
  });
  expect(summary.plugin_jobs.map(({ id, status }) => `${id} ${status}`)).toEqual(["task-1 completed", "task-2 lost"]);
});
