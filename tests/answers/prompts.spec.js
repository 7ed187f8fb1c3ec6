// A prompt arrives complete, and never in a dialog or on top of a draft.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AGENTS, answerRequest, expectApiError, forEachAgent, sendPrompt, waitForRequest } from "../support/agents.js";
import { expect, test, waitUntil } from "../support/index.js";

const generateLines = (count) =>
  Array.from({ length: count }, (_, index) => `Line ${index}: 日本語 "quoted" and $HOME`).join("\n");
const waitForPrompt = (grid, text) =>
  waitUntil(() => grid.model.prompts.some((prompt) => prompt.includes(text)), "the prompt");

forEachAgent(AGENTS, (agent) => {
  test("prompts of any length and ending arrive as they are", async ({ grid }) => {
    const session = await grid.start({ agent });
    for (const text of ["- a list item", generateLines(40), "word ".repeat(900).trim(), "Ask @READ", "Print $PA"]) {
      const sent = await grid.cli(["send", session.id, "-"], { input: `\ufeff${text.replaceAll("\n", "\r\n")}\r\n` });
      expect(sent).toMatchObject({ code: 0, stderr: "" });
      await expect.poll(() => grid.model.prompts.at(-1)?.trim()).toBe(text);
      await grid.waitForState(session, "done");
    }
    await sendPrompt(grid, session, "An \x1b[201~ escape\r");
    await waitForPrompt(grid, "An \\u{1b}[201~ escape");
    await expectApiError(sendPrompt(grid, session, "!touch a"), "bad_request");
    await expectApiError(sendPrompt(grid, session, "x".repeat(1024 * 1024 + 1)), "too_large");
  });

  test("a first prompt too long for a command line is pasted", async ({ grid }) => {
    const prompt = generateLines(4000);
    const session = await grid.start({ agent, prompt });
    await waitForPrompt(grid, prompt);
    await grid.waitForState(session, (snapshot) => snapshot.queued_prompt === null);
  });

  test("a dialog and a draft refuse a prompt, and a queued one follows them", async ({ grid }) => {
    const session = await grid.start({ agent, script: [{ command: "touch a" }] });
    const request = await waitForRequest(grid, session);
    const refused = await grid.cli(["send", session.id, "Continue"]);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("a dialog is open") });
    expect(await sendPrompt(grid, session, "After the dialog", { when_ready: true })).toMatchObject({
      queued_prompt: "After the dialog",
    });
    await grid.restart();
    await answerRequest(grid, session, request, "deny");
    await waitForPrompt(grid, "After the dialog");
    await grid.waitForState(session, (snapshot) => snapshot.state === "done" && snapshot.queued_prompt === null);
    expect(existsSync(join(session.cwd, "a"))).toBe(false);

    await grid.type(session, "My own words");
    await grid.waitForText(session, "My own words");
    await expectApiError(sendPrompt(grid, session, "Continue"), "draft_present");
    await sendPrompt(grid, session, "Never mind", { when_ready: true });
    await grid.api("DELETE", `/sessions/${session.id}/prompt`);
    await sendPrompt(grid, session, "After the draft", { when_ready: true });
    await grid.type(session, "\x1b[200~.\x1b[201~\r");
    await waitForPrompt(grid, "After the draft");
    expect(grid.model.prompts.join("\n")).toMatch(/^My own words\.$/m);
    expect(grid.model.prompts.join("\n")).not.toMatch(/Continue|Never mind/);
  });
});

test("a shell's half-typed command refuses a prompt", async ({ grid }) => {
  const session = await grid.start({ prompt: "echo first $((1 + 1))" });
  await grid.waitForText(session, "first 2");
  await grid.type(session, "rm ");
  await expectApiError(sendPrompt(grid, session, "README.md"), "draft_present");
  await grid.type(session, "\x15");
  await sendPrompt(grid, session, "echo one $((2 + 1))\necho two $((2 + 2))");
  await grid.waitForText(session, /one 3\ntwo 4/);
});
