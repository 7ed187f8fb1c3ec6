// Whatever ends a session or its server, a prompt reaches the agent once.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getSessionFile } from "../faults/helpers.js";
import { exchangeFrames } from "../fixtures/wire.js";
import {
  AGENTS,
  expectApiError,
  forEachAgent,
  killAgent,
  sendPrompt,
  typeAtDialog,
  waitForRequest,
} from "../support/agents.js";
import { expect, test, waitUntil } from "../support/index.js";
import { killProcesses } from "../support/processes.js";
import { getNextTurnContext, isDone, simulateReboot, waitForTranscript } from "./helpers.js";

const postAction = (grid, { id }, action) => grid.api("POST", `/sessions/${id}/${action}`);
const listMarkers = (context) => context.match(/MARK-\w+/g);

forEachAgent(AGENTS, (agent) => {
  test("a reboot at a dialog, which also takes the log, repeats nothing and sends what was queued", async ({
    grid,
  }) => {
    const session = await grid.start({ agent, prompt: "MARK-first", script: [{ command: "touch a.txt" }] });
    await waitForRequest(grid, session);
    await waitForTranscript(grid, session, "MARK-first");
    await sendPrompt(grid, session, grid.model.script([{ replyText: "Apricot." }], "MARK-queued"), {
      when_ready: true,
    });
    await simulateReboot(grid, () => writeFileSync(getSessionFile(grid, session, "events.jsonl"), Buffer.alloc(4096)));
    await grid.waitForState(session, "stopped");

    const outcomes = await Promise.all([grid.api("POST", "/resume"), grid.api("POST", "/resume")]);
    expect(outcomes.flat().filter(({ refusal }) => refusal)).toEqual([]);
    await grid.waitForState(session, isDone("Apricot."));
    expect(grid.processes().filter(({ command }) => command.includes(" keeper "))).toHaveLength(1);
    await waitForTranscript(grid, session, "Apricot");

    await grid.api("DELETE", `/sessions/${session.id}`);
    await grid.api("POST", `/removed/${session.id}/restore`);
    await postAction(grid, session, "resume");
    expect(listMarkers(await getNextTurnContext(grid, session))).toEqual(["MARK-first", "MARK-queued"]);
  });

  test("a prompt that the agent had no time to take is still pending, and is sent before later ones", async ({
    grid,
  }) => {
    const gate = grid.model.gate();
    const slow = grid.write("slow", `#!/bin/sh\n${gate.command}\nexec ${agent} "$@"\n`, 0o755);
    grid.configure(`[agents.${agent}]\ncommand = ["${slow}"]\n`);
    const session = await grid.start({ agent, prompt: "MARK-first" });
    await sendPrompt(grid, session, grid.model.script([{ replyText: "Apricot." }], "MARK-second"), {
      when_ready: true,
    });
    await postAction(grid, session, "stop");
    gate.open();
    await postAction(grid, session, "resume");
    await grid.waitForState(session, isDone("Apricot."));
    expect(listMarkers(await getNextTurnContext(grid, session))).toEqual(["MARK-first", "MARK-second"]);
  });
});

forEachAgent(
  AGENTS,
  (agent) => {
    test("a long first prompt survives a reboot at the trust dialog, and its conversation resumes", async ({
      grid,
    }) => {
      const prompt = `MARK-long\n${"One line of a very long description.\n".repeat(4000)}`;
      const session = await grid.start({ agent, prompt, name: "long", script: [{ replyText: "Apricot." }] });
      const asksForTrust = ({ request }) => request?.kind === "trust";
      await grid.waitForState(session, asksForTrust);
      await simulateReboot(grid);
      await grid.waitForState(session, "stopped");
      await postAction(grid, session, "resume");
      await grid.waitForState(session, asksForTrust);
      if (agent === "claude") {
        await typeAtDialog(grid, session, "\x1b[B");
        await grid.waitForText(session, "❯ Yes");
      }
      await typeAtDialog(grid, session, "\r");
      await grid.waitForState(session, isDone("Apricot."));
      await waitForTranscript(grid, session, "Apricot");
      await postAction(grid, session, "stop");
      await postAction(grid, session, "resume");
      expect(listMarkers(await getNextTurnContext(grid, session))).toEqual(["MARK-long"]);
    });
  },
  { trusted: false },
);

test("a conversation of nothing but a slash command resumes", async ({ grid }) => {
  grid.write(".claude/commands/fruit.md", grid.model.script([{ replyText: "Apricot." }]));
  const session = await grid.start({ agent: "claude", prompt: "/fruit" });
  await grid.waitForState(session, isDone("Apricot."));
  await waitForTranscript(grid, session, "Apricot");
  await postAction(grid, session, "stop");
  await postAction(grid, session, "resume");
  expect((await getNextTurnContext(grid, session)).match(/Apricot/g)).toHaveLength(1);
});

/** Creates a session with a deliverable queued prompt, and kills the server. */
async function queueAndKill(grid, agent) {
  const session = await grid.start({ agent, script: [{ replyText: "Apricot." }] });
  await grid.waitForState(session, isDone("Apricot."));
  await waitForTranscript(grid, session, "Apricot");
  await grid.type(session, "half");
  await grid.waitForText(session, /[❯›]\shalf/);
  await sendPrompt(grid, session, grid.model.script([{ replyText: "Banana." }], "MARK-queued"), { when_ready: true });
  await grid.kill();
  const keeper = getSessionFile(grid, session, "keeper.sock");
  const capture = { message: { type: "capture", history: false, after: null }, awaits: "captured" };
  const captureScreen = async (...first) =>
    (await exchangeFrames(keeper, [{ awaits: "hello" }, ...first, capture])).at(-1).reply;
  const type = (text) => captureScreen({ message: { type: "write", condition: null }, text, awaits: "written" });
  await type("\x15");
  await waitUntil(async () => !(await captureScreen()).text.includes("half"));
  return { session, captureScreen, type };
}

/** Like `queueAndKill`, but the prompt is pasted. It is not submitted, because the agent is stalled. */
async function stallAtPaste(grid, agent) {
  const { session, captureScreen, type } = await queueAndKill(grid, agent);
  killAgent(grid, agent, "SIGSTOP");
  const before = (await captureScreen()).message.marks.sequence;
  await grid.serve();
  await waitUntil(async () => (await captureScreen()).message.marks.sequence > before);
  await grid.kill();
  return { session, captureScreen, type };
}

async function expectSentOnce(grid, session) {
  await grid.waitForState(session, (snapshot) => snapshot.queued_prompt === null && snapshot.last_reply === "Banana.");
  expect(listMarkers(await getNextTurnContext(grid, session))).toEqual(["MARK-queued"]);
}

test("a queued prompt that one server has marked and not pasted is sent by the next", async ({ grid }) => {
  const { session, captureScreen, type } = await queueAndKill(grid, "claude");
  const file = getSessionFile(grid, session, "session.json");
  const record = JSON.parse(readFileSync(file, "utf8"));
  record.queued.pasted = { at: Date.now() * 1000, sequence: (await captureScreen()).message.marks.sequence };
  writeFileSync(file, JSON.stringify(record));
  // A key that came since is not the paste.
  await type("\x15");
  await grid.serve();
  await expectSentOnce(grid, session);
});

test("a pasted prompt that somebody has typed after is left as their draft", async ({ grid }) => {
  const { session, type } = await stallAtPaste(grid, "claude");
  await type("and");
  await grid.serve();
  await grid.waitForState(session, ({ queued_prompt }) => queued_prompt === null);
  killAgent(grid, "claude", "SIGCONT");
  expect(listMarkers(await grid.waitForText(session, /❯\sMARK-queued/))).toHaveLength(1);
  await expectApiError(sendPrompt(grid, session, "More"), "draft_present");
});

forEachAgent(AGENTS, (agent) => {
  test("a queued prompt that one server has pasted is entered by the next", async ({ grid }) => {
    const { session, captureScreen } = await stallAtPaste(grid, agent);
    killAgent(grid, agent, "SIGCONT");
    await waitUntil(async () => (await captureScreen()).text.includes("MARK-queued"));
    await grid.serve();
    await expectSentOnce(grid, session);
  });

  for (const moment of ["before", "after"]) {
    test(`a reboot just ${moment} a queued prompt's Enter neither loses nor repeats it`, async ({ grid }) => {
      const { session, captureScreen, type } = await stallAtPaste(grid, agent);
      if (moment === "after") {
        killAgent(grid, agent, "SIGCONT");
        await waitUntil(async () => (await captureScreen()).text.includes("MARK-queued"));
        const { transcript } = JSON.parse(readFileSync(getSessionFile(grid, session, "session.json"), "utf8"));
        await waitUntil(async () => (await type("\r")) && readFileSync(transcript, "utf8").includes("Banana."));
        await waitUntil(() => grid.events(session).includes('"last_assistant_message":"Banana."'));
      }
      killProcesses(grid.root);
      await grid.serve();
      await grid.waitForState(session, "stopped");
      await postAction(grid, session, "resume");
      await expectSentOnce(grid, session);
    });
  }
});

test("a shell's first command runs once, after its set-up script has failed and then passed", async ({ grid }) => {
  grid.write("demo/.agentgrid.toml", "setup = 'test -e tried || { touch tried; false; }'");
  const rejection = await grid.cli(["new", "--agent", "shell"]);
  const digest = rejection.stderr.match(/--trust-setup (\w+)/)[1];
  const made = await grid.cli([
    "new",
    "--json",
    "--agent",
    "shell",
    "--trust-setup",
    digest,
    "--prompt",
    "echo x >> runs",
  ]);
  const [session] = [JSON.parse(made.stdout)].flat();
  await grid.waitForState(session, "failed");
  await postAction(grid, session, "resume");
  await grid.waitForState(session, ({ queued_prompt }) => queued_prompt === null);
  await sendPrompt(grid, session, "echo ended-$?");
  await grid.waitForText(session, "ended-0");
  expect(readFileSync(join(session.cwd, "runs"), "utf8")).toBe("x\n");
});
