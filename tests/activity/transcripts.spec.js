import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGENTS, forEachAgent, sendPrompt } from "../support/agents.js";
import { runCliJson } from "../support/cli.js";
import { expect, test, waitUntil } from "../support/index.js";
import {
  EDIT_PERMISSION_MODES,
  finishAfterSubagents,
  getDelegations,
  getTimeline,
  getTranscriptDirectory,
  listTranscripts,
  waitForCompletion,
} from "./helpers.js";

const REPORT = "日本語 <ok> & 🎉";

const buildFork = (agent, task) =>
  agent === "claude"
    ? { tool: "Agent", input: { description: "Fork", prompt: task, subagent_type: "fork" } }
    : { tool: "spawn_agent", input: { task_name: "fork", fork_turns: "all", message: task } };

forEachAgent(AGENTS, (agent) => {
  test("nested and forked delegations are counted once, live and from the directory", async ({ grid }) => {
    const [inner, outer] = [grid.model.gate(), grid.model.gate()];
    const read =
      agent === "claude"
        ? { tool: "Read", input: { file_path: join(grid.repo, "README.md") } }
        : { approvedCommand: "cat README.md" };
    const worker = [
      { replyText: "Reading.", ...read },
      { edit: join(grid.repo, "new.txt") },
      { subagent: [{ approvedCommand: "ls missing" }, { replyText: "Inner." }], task: "Search deeper." },
      { approvedCommand: "true", after: inner },
      { replyText: REPORT },
    ];
    const fork = buildFork(
      agent,
      grid.model.script([{ approvedCommand: "echo forked" }, { replyText: "Forked." }], "Continue alone."),
    );
    const script = [
      { replyText: "Starting.", subagent: worker, task: "Survey it." },
      fork,
      { approvedCommand: "true", after: outer },
      { replyText: "Done." },
    ];
    const session = await grid.start({ agent, script, worktree: false, permission_mode: EDIT_PERMISSION_MODES[agent] });
    await waitUntil(async () =>
      (await getDelegations(grid, session)).delegations.some(
        (delegation) => delegation.parent_agent_id && delegation.status === "completed",
      ),
    );
    await grid.waitForState(session, ({ activity }) => activity.running_subagents === 1);
    inner.open();
    await finishAfterSubagents(grid, session, outer, 3);

    const all = await runCliJson(grid, ["delegations", session.id]);
    const findByInstruction = (instruction) => all.find((delegation) => delegation.instruction === instruction);
    const top = findByInstruction("Survey it.");
    const returned = [...REPORT].length;
    expect(top).toMatchObject({ parent_agent_id: null, messages: 5, tool_calls: 4, tool_results: 4, tool_errors: 0 });
    expect(top).toMatchObject({ output_tokens: 100, chars_written: 8 + returned, chars_returned: returned, flags: [] });
    expect(findByInstruction("Search deeper.")).toMatchObject({
      parent_agent_id: top.agent_id,
      tool_errors: 1,
      chars_returned: 6,
    });
    expect(findByInstruction("Continue alone.")).toMatchObject({ tool_calls: 1, output_tokens: 40, chars_written: 7 });
    expect(await runCliJson(grid, ["delegations", session.id, "--show", top.agent_id])).toMatchObject({
      instruction: "Survey it.",
      reports: [REPORT],
      unseen: ["Reading."],
      files_read: ["README.md"],
      files_changed: ["new.txt"],
    });

    await grid.kill();
    const directory = join(grid.home, "logs of 今日");
    for (const copy of ["one", "two"])
      cpSync(getTranscriptDirectory(grid, agent), join(directory, copy), { recursive: true });
    const damaged = listTranscripts(join(directory, "one")).find((path) => path.includes(top.agent_id));
    const [first, ...rest] = readFileSync(damaged, "utf8").split("\n");
    writeFileSync(
      damaged,
      [`\ufeff${first}`, '{"type":"from-the-future","payload":{}}', '{"type":"assis', ...rest].join("\r\n"),
    );
    expect(await runCliJson(grid, ["delegations", "--from", directory])).toEqual(all);
    expect(await runCliJson(grid, ["delegations", "--from", directory, "--summary"])).toMatchObject({
      count: 3,
      skipped_lines: 2,
      tool_calls: { total: 6, median: 1, max: 4 },
      share_returned: (returned + 13) / (returned + 21),
    });
  });
});

forEachAgent(AGENTS, (agent) => {
  test("the timeline is live, and survives bad lines, a new conversation and a restart", async ({ grid }) => {
    const gate = grid.model.gate();
    const script = [
      { replyText: "First.", approvedCommand: "echo out; exit 3" },
      { approvedCommand: gate.command },
      { replyText: "Last." },
    ];
    const session = await grid.start({ agent, script, prompt: "Begin." });
    const { activity } = await grid.waitForState(session, (snapshot) =>
      snapshot.activity?.tool?.subject.includes("wait-for"),
    );
    expect(activity).toMatchObject({ tool_calls: 2, finished: null });
    gate.open();
    await grid.waitForState(session, ({ activity }) => activity.finished && activity.context_window > 0);
    expect((await grid.session(session)).activity).toMatchObject({ tool: null, input_tokens: 300, output_tokens: 60 });
    const { entries } = await getTimeline(grid, session);
    expect(entries.map(({ kind }) => kind)).toEqual(["prompt", "reply", "call", "call", "reply"]);
    expect(entries[2].call).toMatchObject({ failed: true, exit_code: 3, output: expect.stringContaining("out") });
    expect(entries[3].call.duration_ms).toBeGreaterThan(0);

    await waitForCompletion(grid, session);
    const [transcript] = listTranscripts(getTranscriptDirectory(grid, agent));
    await sendPrompt(grid, session, agent === "claude" ? "/clear" : "/new");
    if (agent === "codex") {
      await grid.waitForText(session, "Where should the new conversation run?");
      await grid.type(session, "\r");
    }
    await grid.waitForState(session, "idle");
    await sendPrompt(grid, session, grid.model.script([{ replyText: "Restarted." }], "Again."), { when_ready: true });
    await grid.waitForState(session, ({ activity }) => activity?.finished && activity.output_tokens === 20);
    await grid.api("POST", `/sessions/${session.id}/stop`);
    appendFileSync(transcript, 'not json\n{"type":"us');
    await grid.restart();
    await grid.waitForState(session, ({ activity }) => activity?.output_tokens === 20);
    const timeline = await getTimeline(grid, session);
    expect(timeline).toMatchObject({ skipped_lines: 1, threads: [{ description: "Begin." }, {}] });
    expect(timeline.entries.at(-1).text).toBe("Restarted.");
  });

  test("what a stopped agent left open does not run on once it is resumed", async ({ grid }) => {
    const [never, again] = [grid.model.gate(), grid.model.gate()];
    const script = [{ subagent: [{ replyText: "Never.", after: never }] }, { approvedCommand: never.command }];
    const session = await grid.start({ agent, script });
    await grid.waitForState(session, ({ activity }) => activity?.tool && activity.running_subagents === 1);
    await grid.api("POST", `/sessions/${session.id}/stop`);
    await grid.api("POST", `/sessions/${session.id}/resume`);
    await sendPrompt(grid, session, grid.model.script([{ replyText: "Back.", after: again }], "Continue."), {
      when_ready: true,
    });
    await again.reached;
    await waitUntil(async () => (await getTimeline(grid, session)).entries.some(({ text }) => text === "Continue."));
    await grid.waitForState(
      session,
      ({ state, activity }) => state === "running" && !activity.tool && activity.running_subagents === 0,
    );
    expect((await getDelegations(grid, session)).delegations).toMatchObject([{ status: "interrupted" }]);
  });

  test("search finds prompts, replies and commands, also of a removed session", async ({ grid }) => {
    const gate = grid.model.gate();
    const script = [
      { approvedCommand: "echo Walrus", after: gate },
      { replyText: "データベースの移行が終わりました。" },
    ];
    const session = await grid.start({ agent, script, prompt: "ＡＰＩのパーサーを直して", name: "past" });
    const search = (...terms) => runCliJson(grid, ["search", ...terms]);
    await waitUntil(async () => (await search("直して")).length === 1);
    expect(await search("wal")).toEqual([]);
    gate.open();
    await waitForCompletion(grid, session);
    expect(await search("walrus")).toMatchObject([{ kind: "call", session: session.id, removed: false }]);
    await grid.api("DELETE", `/sessions/${session.id}`);
    await grid.restart();
    expect(await search("ﾊﾟｰｻｰ", "api")).toMatchObject([
      { kind: "prompt", excerpt: ["ＡＰＩの", "パーサー", "を直して"] },
    ]);
    const [hit] = await search("移行");
    expect(hit).toMatchObject({ kind: "reply", name: "past", removed: true });
    expect((await getTimeline(grid, session, hit.place)).entries.at(-1).id).toBe(hit.place.entry);
    expect(await search("移行", "walrus")).toEqual([]);
    expect((await grid.cli(["search", " "])).stderr).toContain("1 to 200 characters");
  });
});

test("Codex's usage limits show, and a long timeline comes in whole pages", async ({ grid }) => {
  const headers = { "x-codex-primary-used-percent": 42, "x-codex-primary-window-minutes": 300 };
  const calls = Array.from({ length: 30 }, (_, step) => ({ tool: "exec", input: `text(${step})` }));
  const session = await grid.start({ agent: "codex", script: [{ calls }, { calls }, { replyText: "Done.", headers }] });
  expect((await waitForCompletion(grid, session)).activity.limits).toMatchObject([
    { used_percent: 42, window_minutes: 300 },
  ]);
  const pages = await Promise.all([0, 1].map((page) => getTimeline(grid, session, { page })));
  expect(pages[0].pages).toBe(2);
  const results = pages.flatMap(({ entries }) => entries).filter(({ call }) => call);
  expect(results.map(({ call }) => Number(call.output))).toEqual([...calls.keys(), ...calls.keys()]);
});

test("a foreground delegation, Claude's cost, and diagnostics", async ({ grid }) => {
  grid.write(
    ".claude/settings.json",
    JSON.stringify({
      env: { CLAUDE_CODE_FORK_SUBAGENT: "0" },
      permissions: { defaultMode: "default", allow: ["Bash(sh -c *)"] },
    }),
  );
  const gate = grid.model.gate();
  const prompt = grid.model.script([{ approvedCommand: gate.command }, { replyText: "Checked." }]);
  const input = { description: "Check", prompt, subagent_type: "general-purpose", run_in_background: false };
  const session = await grid.start({ agent: "claude", script: [{ tool: "Agent", input }, { replyText: "Done." }] });
  await grid.waitForState(session, ({ activity }) => activity?.tool?.subject.includes("wait-for"));
  const saved = async (name) => {
    const { path } = await runCliJson(grid, ["diagnostics", session.id]);
    return execFileSync("tar", ["xzOf", path, ...(process.platform === "linux" ? ["--wildcards"] : []), `*/${name}`], {
      encoding: "utf8",
      maxBuffer: 1e8,
    });
  };
  await waitUntil(async () => (await saved("processes.txt")).includes(gate.command));
  expect(await saved("screen.txt")).toContain("Play script");
  expect(await saved("events.jsonl")).toContain("SubagentStart");
  expect(await saved("transcripts/agent-*.jsonl")).toContain("wait-for");
  gate.open();
  await waitForCompletion(grid, session);
  await sendPrompt(grid, session, "/exit");
  await grid.waitForState(session, ({ activity }) => activity.cost_usd > 0);
  const [delegation] = await runCliJson(grid, ["delegations", "--from", getTranscriptDirectory(grid, "claude")]);
  expect(delegation).toMatchObject({ description: "Check", background: false, chars_returned: 8 });
  expect((await grid.cli(["delegations", "--from", "nowhere"])).stderr).toContain("cannot read the directory nowhere");
});

test("a last message that Claude keeps back is no report, and a shell escape is one prompt", async ({ grid }) => {
  const [inner, outer] = [grid.model.gate(), grid.model.gate()];
  const worker = [{ subagent: [{ replyText: "Inner.", after: inner }] }, { replyText: "Too early." }];
  const session = await grid.start({
    agent: "claude",
    script: [{ subagent: worker }, { replyText: "Done.", after: outer }],
  });
  const top = async () => (await getDelegations(grid, session)).delegations[0];
  await waitUntil(async () => (await top())?.chars_written > 0);
  inner.open();
  await finishAfterSubagents(grid, session, outer, 2);
  await expect.poll(top).toMatchObject({ chars_written: 13, chars_returned: 3 });
  const evidence = await runCliJson(grid, ["delegations", session.id, "--show", (await top()).agent_id]);
  expect(evidence).toMatchObject({ reports: ["OK."], unseen: ["Too early."] });

  await waitForCompletion(grid, session);
  await grid.type(session, "!");
  await grid.waitForText(session, /shell mode|bash mode/i);
  await grid.type(session, "\x1b[200~echo hi\x1b[201~\r");
  await expect
    .poll(async () => (await getTimeline(grid, session)).entries.slice(-3).map(({ kind, text }) => `${kind} ${text}`))
    .toEqual(["prompt ! echo hi", "report hi", "reply OK."]);
});

test("a teammate's messages count as returned", async ({ grid }) => {
  await grid.kill();
  await grid.serve({ env: { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: "1" } });
  const message = { tool: "SendMessage", input: { to: "team-lead", summary: "Update", message: "Found." } };
  const prompt = grid.model.script([message, { replyText: "Over." }], "Scout ahead.");
  const input = { name: "scout", description: "Scout", prompt, subagent_type: "general-purpose" };
  const session = await grid.start({ agent: "claude", script: [{ tool: "Agent", input }, { replyText: "Sent." }] });
  await expect
    .poll(async () => (await getDelegations(grid, session)).delegations)
    .toMatchObject([{ agent_type: "general-purpose", instruction: "Scout ahead.", chars_returned: 11 }]);
});
