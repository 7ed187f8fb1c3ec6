// What the two APIs have in common.
import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";

export const generateId = (prefix) => `${prefix}_${randomBytes(12).toString("hex")}`;

export const toEpochSeconds = (time) => Math.floor(Number(time) / 1000);

export function sendJson(response, status, body, headers) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/** Starts a stream of server-sent events and returns the function that sends one. */
export function startEventStream(response, headers) {
  response.writeHead(200, { "content-type": "text/event-stream", ...headers });
  return (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
}

/** Yields a step's text in one piece, or one word every `wordDelayMs` milliseconds until `response` is closed. */
export async function* streamText({ replyText, wordDelayMs, until }, response) {
  for (const piece of wordDelayMs ? replyText.split(/(?<=\s)(?=\S)/) : [replyText]) {
    if (response.destroyed) return;
    yield piece;
    if (wordDelayMs) await setTimeout(wordDelayMs);
  }
  await until?.wait();
}

/** Returns the tool calls of `step`. `kinds` maps each step key to one agent's call builder. */
export function buildToolCalls(step, kinds) {
  return (step.calls ?? [step]).flatMap((call) => {
    const kind = Object.keys(kinds).find((name) => name in call);
    return kind ? [kinds[kind](call)] : [];
  });
}

export const describeOptions = (labels) => labels.map((label) => ({ label, description: `Use ${label}` }));
