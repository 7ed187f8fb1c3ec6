// An answer reaches its own dialog or nothing.
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  AGENTS,
  answerRequest,
  expectApiError,
  forEachAgent,
  sendPrompt,
  typeAtDialog,
  waitForHooks,
  waitForRequest,
} from "../support/agents.js";
import { expect, test } from "../support/index.js";

const listCreatedFiles = (session, ...files) => files.filter((file) => existsSync(join(session.cwd, file)));
const THREE_COMMANDS_SCRIPT = [
  { calls: ["a", "b", "c"].map((file) => ({ command: `touch ${file}` })) },
  { replyText: "Done." },
];

forEachAgent(AGENTS, (agent) => {
  test("a double click, and an answer to a dialog that was answered elsewhere, do nothing", async ({ grid }) => {
    const session = await grid.start({ agent, script: THREE_COMMANDS_SCRIPT });
    const first = await waitForRequest(grid, session, "touch a");
    const clicks = await Promise.allSettled([answerRequest(grid, session, first), answerRequest(grid, session, first)]);
    expect(clicks.map((click) => click.reason?.code ?? "sent").sort()).toEqual(["sent", "stale_request"]);

    const second = await waitForRequest(grid, session, "touch b");
    await grid.waitForText(session, /(\$|╌\n) touch b\n[\s\S]*[›❯] 1\. Yes/);
    await typeAtDialog(grid, session, "\r");
    await expectApiError(answerRequest(grid, session, second), "stale_request");

    const third = await waitForRequest(grid, session, "touch c");
    const stale = await grid.cli(["approve", session.id, "--request", second.id]);
    expect(stale).toMatchObject({ code: 1, stderr: expect.stringContaining("nothing was sent") });
    expect((await grid.session(session)).request).toEqual(third);
    expect(await grid.cli(["deny", session.id])).toMatchObject({
      code: 0,
      stdout: expect.not.stringContaining("waiting"),
    });
    await grid.waitForState(session, "idle");
    expect(listCreatedFiles(session, "a", "b", "c")).toEqual(["a", "b"]);
    expect((await grid.cli(["approve", session.id])).stderr).toContain("nothing to answer");
  });

  test("an answer waits for a dialog that a recent key holds back", async ({ grid }) => {
    const gate = grid.model.gate();
    const session = await grid.start({ agent, script: [{ command: "touch a", after: gate }, { replyText: "Done." }] });
    await gate.reached;
    await grid.type(session, "x");
    await grid.waitForText(session, /[›❯]\sx/);
    await grid.type(session, "\x7f");
    gate.open();
    await grid.waitForState(session, "waiting");
    expect(await grid.cli(["approve", session.id])).toMatchObject({ code: 0, stderr: "" });
    await grid.waitForState(session, "done");
    expect(listCreatedFiles(session, "a")).toEqual(["a"]);
    // A key sent too early would be a draft now.
    await sendPrompt(grid, session, "Thanks");
  });

  test("of two sub-agents' requests, the one on the screen is offered", async ({ grid }) => {
    const helper = (command) => ({ subagent: [{ command }, { replyText: "Done." }] });
    const session = await grid.start({
      agent,
      script: [helper("touch a"), helper("touch a b"), { replyText: "Sent." }],
    });
    await grid.waitForText(session, "1. Yes");
    await waitForHooks(grid, session, "PermissionRequest", 2);
    const shown = (await grid.screen(session)).match(/(?:\$|╌\n) (touch a.*)\n/)[1];
    const { request } = await grid.waitForState(session, ({ request }) => request?.body === shown);
    await answerRequest(grid, session, request);
    await grid.waitForState(session, ({ request }) => request?.choices.length > 0 && request.body !== shown);
    await expect.poll(() => listCreatedFiles(session, "a", "b")).toEqual(shown.split(" ").slice(1));
  });
});

test("a draft keeps Claude's dialog from being answered, and stays as it is", async ({ grid }) => {
  const gate = grid.model.gate();
  const session = await grid.start({
    agent: "claude",
    script: [{ command: "touch a", after: gate }, { replyText: "Done." }],
  });
  await gate.reached;
  await grid.type(session, "half a thought");
  await grid.waitForText(session, "half a thought");
  gate.open();
  const request = await waitForRequest(grid, session);
  await expectApiError(answerRequest(grid, session, request), "draft_present");
  expect(await grid.screen(session)).toMatch(/half a thought\n/);

  await grid.type(session, "\x15");
  await grid.waitForText(session, "❯ 1. Yes");
  await answerRequest(grid, session, request);
  await grid.waitForState(session, "done");
});

test("Codex's dialog is answered over a draft, which stays as it is", async ({ grid }) => {
  const gate = grid.model.gate();
  const session = await grid.start({
    agent: "codex",
    script: [{ command: "touch a", after: gate }, { replyText: "Done." }],
  });
  await gate.reached;
  await grid.type(session, "half a thought");
  await grid.waitForText(session, "half a thought");
  gate.open();
  await answerRequest(grid, session, await waitForRequest(grid, session));
  await grid.waitForState(session, "done");
  await grid.waitForText(session, /› half a thought\n/);
});

test("an agent can neither answer a dialog nor reach wider permissions through the CLI", async ({ grid }) => {
  const session = await grid.start({ agent: "claude", permission_mode: "manual", script: THREE_COMMANDS_SCRIPT });
  const shell = await grid.start();
  const request = await waitForRequest(grid, session);
  const inTile = (...args) => grid.cli(args, { env: { AGENTGRID_SESSION: session.id } });
  for (const args of [
    ["approve", session.id],
    ["send", session.id, "--raw", "1"],
    ["send", session.id, "/permissions"],
    ["send", shell.id, "touch a"],
    ["new", "--agent", "shell"],
    ["new", "--agent", "codex", "--permission-mode", "full-access"],
    ["new", "--agent", "codex", "--", "--yolo"],
  ]) {
    expect(await inTile(...args), args.join(" ")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("an agent cannot"),
    });
  }
  expect((await grid.session(session)).request).toEqual(request);
  expect((await inTile("new", "--agent", "codex")).code).toBe(0);
  await expect.poll(() => grid.processes().some(({ command }) => command.includes("--sandbox=read-only"))).toBe(true);
});
