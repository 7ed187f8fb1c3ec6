import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getButton } from "../page/helpers.js";
import { runCliJson } from "../support/cli.js";
import { expect, getTile, test, waitUntil } from "../support/index.js";
import { buildFailingSteps, getTimeline, waitForCompletion } from "./helpers.js";

const buildDelegateCommand = (grid, steps, ...more) => [
  "delegate",
  "--agent",
  "codex",
  "--prompt",
  grid.model.script(steps),
  ...more,
];
const buildShellCommand = (args) => `"$AGENTGRID_BIN" ${args.map((word) => `"${word}"`).join(" ")}`;

async function getReport(grid, args) {
  const { code, stdout, stderr } = await grid.cli([...args, "--wait", "--json"]);
  expect(stdout, stderr).not.toBe("");
  return { code, ...JSON.parse(stdout) };
}

test("a Claude tile delegates three jobs to Codex tiles and gets three right reports", async ({ grid, page }) => {
  grid.write("demo/check.sh", "#!/bin/sh\nexit 1\n", 0o755);
  grid.git(["add", "."]);
  grid.git(["commit", "-m", "Add a check"]);
  grid.configure("max_running_agents = 1\n");
  const barrier = grid.model.gate();
  const jobs = {
    review: [
      { approvedCommand: "grep -q uncommitted draft.txt" },
      { edit: "review.md", after: barrier },
      { replyText: "No defects." },
    ],
    fix: [
      { approvedCommand: "echo fix > fix.txt" },
      { approvedCommand: "./check.sh", after: barrier },
      { replyText: "All tests pass." },
    ],
    crash: [{ error: 400, message: "No such model", after: barrier }],
  };
  const start = ([name, steps]) =>
    `${buildShellCommand(buildDelegateCommand(grid, steps, "--name", name, "--model", "gpt-6.3-astra", "--effort", "high", "--wait", "--json"))} > ../${name}.json &`;
  const script = [
    { approvedCommand: "echo uncommitted > draft.txt" },
    { approvedCommand: `${Object.entries(jobs).map(start).join(" ")} wait; cat ../review.json` },
    { replyText: "Three reports are in." },
  ];
  const parent = await grid.start({ agent: "claude", name: "lead", script, permission_mode: "acceptEdits" });
  await waitUntil(
    async () =>
      (await grid.sessions()).filter((entry) => entry.parent === parent.id && entry.state === "running").length === 3,
  );
  barrier.open();
  await waitForCompletion(grid, parent);

  const [review, fix, crash] = Object.keys(jobs).map((name) =>
    JSON.parse(readFileSync(join(parent.cwd, `../${name}.json`))),
  );
  expect(review).toMatchObject({ status: "success", parent: parent.id, final_message: "No defects.", flags: [] });
  expect(review).toMatchObject({ files_changed: ["review.md"], commands: [{ exit_code: 0 }] });
  expect(fix).toMatchObject({
    status: "partial",
    shortfall: "flagged",
    files_changed: ["fix.txt"],
    flags: ["unverified"],
  });
  expect(fix.commands).toMatchObject([{ exit_code: 0 }, { command: "./check.sh", exit_code: 1 }]);
  expect(crash).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("No such model"),
    files_changed: [],
  });
  expect(JSON.stringify(grid.model.requests.at(-1).body)).toContain("No defects.");
  const { body } = grid.model.requests.find(({ agent }) => agent === "codex");
  expect(body).toMatchObject({ model: "gpt-6.3-astra", reasoning: { effort: "high" } });
  expect(grid.git(["status", "--short"], parent.cwd)).toBe("?? draft.txt");

  await grid.signIn(page);
  await getButton(getTile(page, fix), "Job of lead: Partial").click();
  const panel = page.getByRole("complementary", { name: "Activity" });
  await expect(panel).toContainText("fix.txt");
  await page.getByRole("navigation", { name: "Sessions" }).getByRole("button", { name: /^lead/ }).click();
  await getButton(panel, "Delegations").click();
  await panel.getByRole("button", { name: /^review/ }).click();
  await expect(panel).toContainText("review.md");
});

test("a final message that does not fit the schema is retried exactly once", async ({ grid }) => {
  const schema = grid.write(
    "schema.json",
    '\ufeff{"type":"object","required":["count"],"properties":{"count":{"type":"integer"}}}',
  );
  grid.model.script([{ replyText: '```json\n{"count": 2}\n```' }], "it is not JSON");
  grid.model.script([{ replyText: '{"count": "still text"}' }], "want integer");
  const runJobWithReply = (replyText) =>
    getReport(grid, buildDelegateCommand(grid, [{ replyText }], "--schema", schema));
  const [corrected, stillInvalid] = [await runJobWithReply("Two."), await runJobWithReply('{"count": "two"}')];
  expect(corrected).toMatchObject({ code: 0, status: "success", output: { count: 2 }, retried: true });
  expect(stillInvalid).toMatchObject({
    code: 4,
    status: "failed",
    output: null,
    reason: expect.stringContaining("/count"),
  });
  expect((await getTimeline(grid, stillInvalid)).entries.filter(({ kind }) => kind === "prompt")).toHaveLength(2);

  const invalid = await grid.cli(
    buildDelegateCommand(grid, [], "--schema", grid.write("bad.json", '{"type":"whole"}')),
  );
  expect(invalid.stderr).toContain("the schema is not valid");
  expect(await grid.sessions()).toHaveLength(2);
});

test("slow schema validation blocks nothing, and its failure still gives a report", async ({ grid }) => {
  // Each level validates its child twice, so the time doubles with each level.
  const branch = (kind) => ({ properties: { child: { $ref: "#" }, kind: { const: kind } } });
  const schema = grid.write("schema.json", JSON.stringify({ oneOf: [branch("a"), branch("b")] }));
  const message = `${'{"kind":"b","child":'.repeat(40)}{"kind":"b"}${"}".repeat(40)}`;
  const job = await runCliJson(grid, buildDelegateCommand(grid, [{ replyText: message }], "--schema", schema));
  const { pid } = await waitUntil(() => grid.processes().find(({ command }) => command.endsWith("validate-schema")));
  expect(await grid.session(job)).toMatchObject({ job: "running" });
  await expect.poll(() => readFileSync(`/proc/${pid}/limits`, "utf8")).toMatch(/Max cpu time +31 /);
  process.kill(pid, "SIGKILL");
  expect(await getReport(grid, ["report", job.id])).toMatchObject({
    code: 4,
    shortfall: "supervision_failed",
    reason: expect.stringContaining("schema validation ended with signal"),
    final_message: message,
  });
});

test("a job whose report cannot be stored still has one", async ({ grid }) => {
  const gate = grid.model.gate();
  const job = await runCliJson(grid, buildDelegateCommand(grid, [{ replyText: "Finished.", after: gate }]));
  mkdirSync(join(grid.state, "sessions", job.id, "report.json"));
  gate.open();
  expect(await getReport(grid, ["report", job.id])).toMatchObject({
    code: 4,
    shortfall: "supervision_failed",
    final_message: "Finished.",
  });
});

for (const agent of ["codex", "claude"]) {
  test(`a finished ${agent} job raises its alert and sleeps until its next prompt`, async ({ grid }) => {
    const stream = await grid.stream({ browser: "browser" });
    const prompt = grid.model.script([{ replyText: "First." }]);
    const report = await getReport(grid, ["delegate", "--agent", agent, "--prompt", prompt]);
    expect(await grid.session(report)).toMatchObject({ job: "success", live: false, cause: "asleep" });
    await stream.waitFor(({ alert }) => alert?.kind === "done");

    await runCliJson(grid, ["send", report.id, grid.model.script([{ replyText: "Second." }])]);
    await grid.waitForState(report, ({ state, last_reply }) => state === "done" && last_reply === "Second.");
    expect(await getReport(grid, ["report", report.id])).toEqual(report);
  });
}

test("limits interrupt a job and say so, also across a restart", async ({ grid }) => {
  const never = grid.model.gate();
  const blockedStep = { replyText: "Too late.", after: never };
  const waited = getReport(
    grid,
    buildDelegateCommand(grid, [{ background: "tail -f /dev/null" }, blockedStep], "--max-minutes", "0.1"),
  );
  const slow = await waitUntil(async () => (await grid.sessions()).find(({ state }) => state === "running"));
  expect(await runCliJson(grid, ["report", slow.id])).toMatchObject({ status: "running" });
  await grid.restart();
  const busy = await getReport(
    grid,
    buildDelegateCommand(grid, [...buildFailingSteps(3, "true"), blockedStep], "--max-tool-calls", "2"),
  );
  expect(busy).toMatchObject({ code: 3, status: "partial", reason: "it was interrupted at the limit of 2 tool calls" });
  expect(await grid.session(busy)).toMatchObject({ state: "stopped", job: "partial" });
  expect(await waited).toMatchObject({ code: 3, reason: "it was interrupted at the limit of 0.1 minutes" });
  expect(grid.processes().filter(({ command }) => command.includes("tail -f"))).toEqual([]);
});

test("a job that ends before its check does is no success", async ({ grid }) => {
  grid.write("demo/check.sh", "#!/bin/sh\ntail -f /dev/null\n", 0o755);
  const steps = [{ background: "./check.sh" }, { replyText: "The tests should pass." }];
  const report = await getReport(grid, ["delegate", "--agent", "claude", "--prompt", grid.model.script(steps)]);
  expect(report).toMatchObject({ code: 3, reason: expect.stringContaining("finished before its check") });
});

test("depth and fan-out are limited, and a running job's report includes a stall", async ({ grid }) => {
  grid.configure("[delegate]\nmax_depth = 1\nmax_jobs = 1\n[flags]\nstalled_after_seconds = 1\n");
  const args = buildDelegateCommand(grid, [{ replyText: "Never.", after: grid.model.gate() }]);
  const results = await Promise.all([grid.cli(args), grid.cli(args)]);
  expect(results.map(({ stderr }) => stderr).sort()).toEqual(["", expect.stringContaining("delegate.max_jobs")]);
  const [job] = await grid.sessions();
  expect((await grid.cli(args, { env: { AGENTGRID_SESSION: job.id } })).stderr).toContain("delegate.max_depth");
  await waitUntil(async () => (await runCliJson(grid, ["report", job.id])).flags.includes("stalled"));
  await grid.api("POST", `/sessions/${job.id}/stop`);
  expect(await getReport(grid, ["report", job.id])).toMatchObject({ code: 4, status: "failed" });
});

test("inside Codex's sandbox, delegate says that it cannot reach the server", async ({ grid }) => {
  const session = await grid.start({
    agent: "codex",
    script: [{ approvedCommand: buildShellCommand(buildDelegateCommand(grid, [])) }, { replyText: "Done." }],
  });
  expect((await waitForCompletion(grid, session)).flags).toEqual(["unverified"]);
  const { call } = (await getTimeline(grid, session)).entries[1];
  expect(call).toMatchObject({ exit_code: 1, output: expect.stringContaining("A sandbox is the likely cause") });
  expect(await grid.sessions()).toHaveLength(1);
});
