// Questions, plans and start-up dialogs, and signals that must not count as waiting.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  AGENTS,
  answerRequest,
  expectApiError,
  forEachAgent,
  killAgent,
  sendPrompt,
  startPlanning,
  typeAtDialog,
  WITHOUT_OSC_7501,
  waitForRequest,
} from "../support/agents.js";
import { expect, test, waitUntil } from "../support/index.js";

const CODEX = { codex: AGENTS.codex, "codex 0.156.1": WITHOUT_OSC_7501["codex 0.156.1"] };
const QUESTION = { question: "Which database?", options: ["SQLite", "Postgres"] };
const POSTGRES = { type: "option", label: "Postgres" };

const waitForKind = (grid, session, kind) => grid.waitForState(session, ({ request }) => request?.kind === kind);
const startAgentInShell = (grid, agent, script) =>
  `${agent} ${agent === "codex" ? "--no-daemon" : ""} '${grid.model.script(script)}'`;
const rewriteFile = (grid, file, change) => grid.write(file, change(readFileSync(join(grid.home, file), "utf8")));

forEachAgent({ ...AGENTS, ...WITHOUT_OSC_7501 }, (agent) => {
  test("a question and then a plan wait, and the go-ahead widens no permission", async ({ grid }) => {
    const session = await startPlanning(grid, agent, [QUESTION, { plan: "# Use Postgres\n1. Add a schema." }]);
    const question = await waitForRequest(grid, session, "Which database?");
    expect(question).toMatchObject({ kind: "question", choices: [{ label: "SQLite" }, POSTGRES] });
    await expectApiError(answerRequest(grid, session, question, "approve"), "bad_request");
    expect((await grid.cli(["answer", session.id, "Postgres"])).code).toBe(0);

    const plan = await waitForRequest(grid, session, "Use Postgres");
    expect(plan).toMatchObject({ kind: "plan", body: expect.stringContaining("1. Add a schema.") });
    await expect
      .poll(() => grid.events(session))
      .toMatch(/"answers":\{"Which database\?":"Postgres"|\[\\"Postgres\\"\]/);
    await answerRequest(grid, session, plan);
    await grid.waitForState(session, "done");
    if (agent === "claude") await grid.waitForText(session, "manual mode on");
  });
});

forEachAgent(AGENTS, (agent) => {
  test("an agent that is started manually in a shell shows its state until it exits", async ({ grid }) => {
    const session = await grid.start({ agent: "shell" });
    await sendPrompt(grid, session, startAgentInShell(grid, agent, [{ command: "touch manual.txt" }]));
    const { request } = await waitForKind(grid, session, "command");
    expect(request).toMatchObject({ subject: "touch manual.txt", choices: [] });
    await expectApiError(sendPrompt(grid, session, "yes"), "dialog_open");
    await sendPrompt(grid, session, "touch is not what I meant", { when_ready: true });
    killAgent(grid, agent);
    await grid.waitForState(session, "idle");

    // The shell would have run the agent's prompt as a command.
    await grid.type(session, `\x15${agent} ${agent === "codex" ? "--no-daemon" : ""}\r`);
    await waitUntil(() => grid.model.prompts.includes("touch is not what I meant"), "the queued prompt");
  });

  test("Ctrl-Z does not leave the agent suspended", async ({ grid }) => {
    const after = grid.model.gate();
    const session = await grid.start({ agent, script: [{ replyText: "Still here.", after }] });
    await after.reached;
    await grid.type(session, "\x1a");
    after.open();
    await grid.waitForText(session, "Still here.");
    await sendPrompt(grid, session, "Hello", { when_ready: true });
    await waitUntil(() => grid.model.prompts.includes("Hello"), "the next prompt");
  });
});

forEachAgent({ "codex 0.156.1": CODEX["codex 0.156.1"] }, (agent) => {
  test("a wait that only the title reports ends with the program", async ({ grid }) => {
    const session = await grid.start({ agent: "shell" });
    await sendPrompt(grid, session, startAgentInShell(grid, agent, [{ command: "touch manual.txt" }]));
    await grid.waitForState(session, "waiting");
    killAgent(grid, agent);
    await grid.waitForState(session, "idle");
  });
});

test("Claude is done beside a background command, even with no hooks", async ({ grid }) => {
  const session = await grid.start({ agent: "shell" });
  await sendPrompt(
    grid,
    session,
    startAgentInShell(grid, "claude", [{ background: grid.model.gate().command }, { replyText: "Serving." }]),
  );
  await grid.waitForState(session, (snapshot) => snapshot.state === "done" && snapshot.cause === "background_command");
});

forEachAgent(CODEX, (agent) => {
  test("the automatic reviewer is never waited for", async ({ grid }) => {
    const stream = await grid.stream();
    const review = { after: grid.model.gate() };
    const script = [{ command: "touch reviewed.txt", review }, { replyText: "Done." }];
    const session = await grid.start({ agent, script, permission_mode: "auto-review" });
    await review.after.reached;
    await waitUntil(() => grid.events(session).includes("PermissionRequest"), "the hook");
    expect((await grid.api("GET", `/sessions/${session.id}/explain`)).state).toBe("running");
    review.after.open();
    await grid.waitForState(session, "done");
    expect(stream.states(session)).not.toContain("waiting");
  });

  test("a sub-agent that fails or is denied ends, though no hook says so", async ({ grid }) => {
    const script = [
      { subagent: [{ error: 400 }] },
      { subagent: [{ command: "touch child.txt" }] },
      { replyText: "Sent." },
    ];
    const session = await grid.start({ agent, script });
    await answerRequest(grid, session, await waitForRequest(grid, session), "deny");
    await grid.waitForState(session, "done");
  });
});

test("Codex's question that does not block is offered while the turn continues, also after an approval", async ({
  grid,
}) => {
  const after = grid.model.gate();
  const script = [
    { ...QUESTION, question: "Which one?", blocking: false },
    { ...QUESTION, blocking: false, after },
    { command: "touch a.txt" },
    { replyText: "Going on.", until: grid.model.gate() },
  ];
  const session = await grid.start({ agent: "codex", script });
  await answerRequest(grid, session, await waitForRequest(grid, session, "Which one?"), POSTGRES);
  after.open();
  await answerRequest(grid, session, await waitForRequest(grid, session, "touch a.txt"));
  const question = await waitForRequest(grid, session, "Which database?");
  expect(await answerRequest(grid, session, question, POSTGRES)).toMatchObject({ state: "running" });
  await grid.waitForText(session, /Re: Which database\?\s+Postgres/);
});

forEachAgent(
  CODEX,
  (agent) => {
    test("trust, hook review, update and login wait, and only the terminal answers them", async ({ grid }) => {
      const config = ".codex/config.toml";
      rewriteFile(
        grid,
        config,
        (text) => `${text}\n[[hooks.Stop]]\nhooks = [{ type = "command", command = "true" }]\n`,
      );
      const session = await grid.start({ agent, script: [{ replyText: "It arrived." }] });
      const { request } = await waitForKind(grid, session, "trust");
      expect(request.choices).toEqual([]);
      // The request's id changes when Codex's report follows its screen.
      const getErrorMessage = async () =>
        answerRequest(grid, session, (await grid.session(session)).request).catch(({ code }) => code);
      await expect.poll(getErrorMessage).toBe("dialog_not_ready");
      await expectApiError(sendPrompt(grid, session, "Hello"), "dialog_open");
      await typeAtDialog(grid, session, "\r");
      expect((await waitForKind(grid, session, "hook_review")).reason).toBe("Hooks need review");
      await grid.waitForText(session, "1 hook is new");
      await typeAtDialog(grid, session, "\x1b");
      await grid.waitForState(session, "done");

      rewriteFile(grid, config, (text) => text.replace('model_provider = "scripted"', ""));
      await waitForKind(grid, await grid.start({ agent }), "login");

      rewriteFile(grid, config, (text) => text.replace("startup = false", "startup = true"));
      grid.write(".codex/version.json", JSON.stringify({ latest_version: "9.0.0", last_checked_at: new Date() }));
      await waitForKind(grid, await grid.start({ agent }), "update");
    });
  },
  { trusted: false },
);

forEachAgent(
  { claude: AGENTS.claude, "claude without its title": WITHOUT_OSC_7501["claude without its title"] },
  (agent) => {
    test("trust and the API key question wait, and a missing sign-in fails", async ({ grid }) => {
      rewriteFile(grid, ".claude.json", (text) => text.replace(/"approved":\[.*?\]/, '"approved":[]'));
      const session = await grid.start({ agent, prompt: "Hello" });
      await waitForKind(grid, session, "trust");
      await expectApiError(sendPrompt(grid, session, "Hello"), "dialog_open");
      await typeAtDialog(grid, session, "\x1b[B");
      await grid.waitForText(session, "❯ Yes");
      await grid.type(session, "\r");
      await waitForKind(grid, session, "login");
      await typeAtDialog(grid, session, "\r");
      await grid.waitForState(session, (snapshot) => snapshot.state === "failed" && snapshot.reason.includes("/login"));
    });
  },
  { trusted: false },
);
