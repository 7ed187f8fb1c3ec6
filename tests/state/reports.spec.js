// OSC 7501 from any program, `explain`, alerts and the log's checkpoint.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sendPrompt, waitForHooks, waitForRequest } from "../support/agents.js";
import { expect, test, waitUntil } from "../support/index.js";

const sendReport = (grid, session, body) => sendPrompt(grid, session, `printf '\\033]7501;${body}\\007'`);

test("any program's reports set its tile's state, and explain names the rule", async ({ grid }) => {
  const session = await grid.start({ name: "build" });
  await sendReport(grid, session, "state=working:progress=40");
  await grid.waitForState(session, "running");
  await sendReport(
    grid,
    session,
    `state=blocked:kind=question:msg=${Buffer.from("どちら\x1b[2J?").toString("base64")}`,
  );
  await grid.waitForState(session, "waiting");
  expect((await grid.cli(["ls"])).stdout).toContain("どちら\\u{1b}[2J?");

  const { stdout } = await grid.cli(["explain", "build"]);
  expect(stdout).toMatch(/osc7501 +state=working progress=40\n.*osc7501 +state=blocked kind=question msg="どちら/);
  expect(stdout).toContain("waiting, because the program reports that it is blocked (OSC 7501)");

  await grid.type(session, "printf '\\033]7501;state=error\\007'\r");
  await grid.waitForState(session, "failed");
  await sendReport(grid, session, "state=clear");
  await grid.waitForState(session, "idle");
});

test("each browser is alerted once, but not of the focused tile", async ({ grid }) => {
  const [muted, audible, other] = await Promise.all(["a", "a", "b"].map((browser) => grid.stream({ browser })));
  const [watched, unwatched] = [await grid.start(), await grid.start()];
  audible.send({ type: "presence", looking_at: watched.id, audible: true });
  audible.send({ type: "ping" });
  await audible.waitFor(() => audible.messages.some(({ type }) => type === "pong"));

  await sendReport(grid, watched, "state=done");
  await grid.waitForState(watched, (snapshot) => snapshot.state === "done" && !snapshot.unread);
  await sendReport(grid, unwatched, "state=done");
  await waitUntil(() => audible.alerts().length > 0 && other.alerts().length > 0, "the alerts");
  const receivedAlerts = [muted, audible, other].map((stream) =>
    stream.alerts().map(({ kind, session }) => [kind, session.id]),
  );
  expect(receivedAlerts).toEqual([[], [["done", unwatched.id]], [["done", unwatched.id]]]);
  expect((await grid.session(unwatched)).unread).toBe(true);

  await sendReport(grid, watched, "state=blocked");
  await grid.waitForState(watched, "waiting");
});

test("the end of one of Claude's own background tasks is no new result", async ({ grid }) => {
  const session = await grid.start({ agent: "claude", prompt: "Hello" });
  const { since } = await grid.waitForState(session, "done");
  const input = JSON.stringify({ hook_event_name: "SubagentStop", agent_id: "a1", agent_type: "" });
  await grid.cli(["hook"], { input, env: { AGENTGRID_SESSION: session.id } });
  await waitForHooks(grid, session, "SubagentStop");
  expect(await grid.session(session)).toMatchObject({ state: "done", since });
});

test("a wait alerts once, though its dialog is drawn late", async ({ grid }) => {
  const stream = await grid.stream({ browser: "a" });
  const after = grid.model.gate();
  const [session, marker] = [await grid.start(), await grid.start()];
  await sendPrompt(grid, session, `codex --no-daemon '${grid.model.script([{ command: "touch a", after }])}'`);
  await after.reached;
  // Codex holds a dialog back for a second after a key.
  await grid.type(session, "x");
  after.open();
  await grid.waitForState(session, ({ request }) => request?.kind === "command");
  await sendReport(grid, marker, "state=done");
  await waitUntil(() => stream.alerts().some(({ kind }) => kind === "done"), "a later alert");
  expect(stream.alerts().map(({ kind }) => kind)).toEqual(["waiting", "done"]);
});

/** Configures an alert command, and returns a function that lists the alerts it has received. */
function collectAlerts(grid, moreConfig = "") {
  const file = join(grid.home, "alerts.jsonl");
  grid.configure(`[alerts]\ncommand = ["sh", "-c", "cat >> ~/alerts.jsonl"]\n${moreConfig}`);
  return () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1).map(JSON.parse) : []);
}

test("a wait that began while the server was down is announced, and no earlier one again", async ({ grid }) => {
  const received = collectAlerts(grid);
  const gate = grid.model.gate();
  const [early, late, marker] = [await grid.start(), await grid.start(), await grid.start()];
  await sendPrompt(grid, late, `${gate.command}; printf '\\033]7501;state=blocked\\007'`);
  await sendReport(grid, early, "state=blocked");
  await waitUntil(() => received().length === 1, "the first alert");
  await grid.kill();
  gate.open();
  await waitUntil(() => grid.events(late).includes("state=blocked"), "the report");
  await grid.serve();
  await waitUntil(() => received().length > 1, "the missed alert");
  await sendReport(grid, marker, "state=done");
  await waitUntil(() => received().some(({ kind }) => kind === "done"), "a later alert");
  expect(received().map(({ session }) => session.id)).toEqual([early.id, late.id, marker.id]);
});

test("the alert command gets each event and its reminders as JSON, with no browser open", async ({ grid }) => {
  const received = collectAlerts(grid, "remind_after_seconds = 1\n");
  const session = await grid.start({ agent: "claude", script: [{ command: "touch '$(id)'" }] });
  await waitUntil(() => received().some(({ reminder }) => reminder), "a reminder");
  expect(received().filter(({ reminder }) => !reminder)).toHaveLength(1);
  expect(received().at(-1)).toMatchObject({
    kind: "waiting",
    session: { id: session.id, reason: "Run `touch '$(id)'`?" },
  });
});

test("a checkpoint bounds the log and keeps the state", async ({ grid }) => {
  const session = await grid.start({ agent: "codex", script: [{ command: "touch kept.txt" }] });
  await waitForRequest(grid, session);
  await grid.waitForText(session, "Yes, proceed");
  const before = await grid.session(session);
  const input = JSON.stringify({
    hook_event_name: "PostToolUse",
    tool_name: "Other",
    tool_response: "x".repeat(12_000),
  });
  for (let count = 0; count < 100; count++) await grid.cli(["hook"], { input, env: { AGENTGRID_SESSION: session.id } });
  await waitUntil(() => grid.events(session).length < 1024 * 1024, "the checkpoint");
  await grid.restart();
  const { state, since, request, last_prompt } = before;
  expect(await grid.session(session)).toMatchObject({ state, since, request, last_prompt });
});
