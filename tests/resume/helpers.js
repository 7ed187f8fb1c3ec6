import { sendPrompt } from "../support/agents.js";
import { expect } from "../support/index.js";
import { killProcesses } from "../support/processes.js";

export const isDone = (reply) => (snapshot) => snapshot.state === "done" && snapshot.last_reply === reply;

export async function simulateReboot(grid, whileStopped = () => {}) {
  await grid.kill();
  killProcesses(grid.root);
  whileStopped();
  await grid.serve();
}

export async function startNewConversation(grid, session, lastReply) {
  await sendPrompt(grid, session, session.agent === "claude" ? "/clear" : "/new");
  if (session.agent === "codex") {
    await grid.waitForText(session, "Where should the new conversation run?");
    await grid.type(session, "\r");
  } else {
    // Only this hook signals the new conversation, and a stop would kill it while it is in flight.
    await expect.poll(() => grid.events(session)).toContain('"reason":"clear"');
  }
  await expect.poll(() => grid.screen(session)).not.toContain(lastReply);
}

/** Sends a prompt and returns the request body that the model receives with it. */
export async function getNextTurnContext(grid, session) {
  const prompt = grid.model.script([{ replyText: "Still here." }]);
  await sendPrompt(grid, session, prompt, { when_ready: true });
  await grid.waitForState(session, isDone("Still here."));
  return JSON.stringify(grid.model.requests.findLast((request) => request.prompt === prompt).body);
}

/** Claude writes its transcript a moment after the turn's end. */
export const waitForTranscript = (grid, { id }, word) =>
  expect.poll(() => grid.api("GET", `/search?text=${word}`)).toContainEqual(expect.objectContaining({ session: id }));
