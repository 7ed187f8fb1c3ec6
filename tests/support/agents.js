// The agents that the state and answer tests run against, and steps that differ between them.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, waitUntil } from "./index.js";

export const AGENTS = {
  claude: { agent: "claude", gridOptions: {} },
  codex: { agent: "codex", gridOptions: {} },
};

export const WITHOUT_OSC_7501 = {
  "claude without its title": { agent: "claude", gridOptions: { env: { CLAUDE_CODE_DISABLE_TERMINAL_TITLE: "1" } } },
  "codex 0.156.1": { agent: "codex", gridOptions: { oldCodex: true } },
};

/** Declares the tests of `body` once for each of `variants`. */
export function forEachAgent(variants, body, moreOptions = {}) {
  for (const [name, { agent, gridOptions }] of Object.entries(variants)) {
    test.describe(name, () => {
      test.use({ gridOptions: { ...gridOptions, ...moreOptions } });
      body(agent);
    });
  }
}

/** Returns the session's request, once its dialog is drawn and agentgrid can answer it. */
export async function waitForRequest(grid, session, subject = "") {
  const isAnswerable = ({ request }) => request?.choices.length > 0 && request.subject.includes(subject);
  return (await grid.waitForState(session, isAnswerable)).request;
}

/** Waits until `count` hooks of one event are in the log, and the server has read them. */
export async function waitForHooks(grid, session, event, count = 1) {
  await waitUntil(() => grid.events(session).split(`"hook_event_name":"${event}"`).length > count, `${count} ${event}`);
  await grid.api("GET", `/sessions/${session.id}/explain`);
}

/** A session is idle from its start, but its agent accepts input only after its first status report. */
export const waitForInputBox = (grid, session) =>
  waitUntil(() => grid.events(session).includes("state=idle"), "the agent's first report");

/** Signals the agent's own process, whether agentgrid or a shell started it. */
export function killAgent(grid, agent, signal = "SIGKILL") {
  const isAgent = ({ command }) => new RegExp(`^(\\S*/)?${agent} `).test(command);
  process.kill(grid.processes().find(isAgent).pid, signal);
}

export function answerRequest(grid, session, request, choice = "approve") {
  const body = { request: request.id, choice: typeof choice === "string" ? { type: choice } : choice };
  return grid.api("POST", `/sessions/${session.id}/answer`, body);
}

/** Agents discard input to a newly opened dialog, and emit nothing when that period ends, so no event can be awaited. */
const DIALOG_INPUT_DELAY_MS = 400;

/** Types `keys` into the dialog that is on the screen. */
export async function typeAtDialog(grid, session, keys) {
  await sleep(DIALOG_INPUT_DELAY_MS);
  await grid.type(session, keys);
}

export const sendPrompt = (grid, session, text, more) =>
  grid.api("POST", `/sessions/${session.id}/prompt`, { text, ...more });

export const expectApiError = (call, code) => expect(call).rejects.toMatchObject({ code });

/** Starts a session that plays `script` in plan mode, the only one in which Codex asks a blocking question. */
export async function startPlanning(grid, agent, script) {
  if (agent === "claude") return grid.start({ agent, script, permission_mode: "plan" });
  const session = await grid.start({ agent, model: "scripted", script: [{ replyText: "Ready." }] });
  await grid.waitForState(session, "done");
  // Codex ignores Shift+Tab until its screen has caught up with the turn's end. A letter shows that it has read the key.
  await waitUntil(async () => {
    await grid.type(session, "\x1b[Zx");
    await grid.waitForText(session, /^› x$/m);
    await grid.type(session, "\x15");
    await waitUntil(async () => !/^› x$/m.test(await grid.screen(session)));
    return (await grid.screen(session)).includes("Plan mode");
  });
  await sendPrompt(grid, session, grid.model.script(script));
  return session;
}
