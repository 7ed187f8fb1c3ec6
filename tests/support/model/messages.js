// Steps as Claude Code's tools and the Messages API's events.
import {
  buildToolCalls,
  describeOptions,
  generateId,
  sendJson,
  startEventStream,
  streamText,
  toEpochSeconds,
} from "./wire.js";

const ERROR_TYPES = { 400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error" };
const INJECTED = /^\s*(<system-reminder>|<task-notification>|\[SYSTEM NOTIFICATION|\[Request interrupted)/;

const buildBashCall = (command, description = "Run a command", rest) => ["Bash", { command, description, ...rest }];
/** The scratch settings allow `sh -c` and nothing else. */
const wrapPreapproved = (command) => `sh -c '${command.replaceAll("'", "'\\''")}'`;

const getTools = (body) => ({
  command: ({ command, justification }) => buildBashCall(command, justification),
  approvedCommand: ({ approvedCommand, justification }) =>
    buildBashCall(wrapPreapproved(approvedCommand), justification),
  background: ({ background, justification }) =>
    buildBashCall(wrapPreapproved(background), justification, { run_in_background: true }),
  edit: ({ edit, content = "hello\n" }) => ["Write", { file_path: edit, content }],
  question: ({ question, options }) => [
    "AskUserQuestion",
    { questions: [{ question, header: "Choice", multiSelect: false, options: describeOptions(options) }] },
  ],
  planFile: ({ planFile }) => [
    "Write",
    { file_path: JSON.stringify(body.messages).match(/\/[\w./-]+\/plans\/[\w-]+\.md/)?.[0], content: planFile },
  ],
  subagent: ({ task }) => ["Agent", { description: "Help out", prompt: task, subagent_type: "general-purpose" }],
  tool: ({ tool, input = {} }) => [tool, input],
});

function listTurns(body) {
  return body.messages.flatMap(({ role, content }) => {
    if (role === "assistant") return [{ reply: true }];
    if (role !== "user") return [];
    const blocks = typeof content === "string" ? [{ text: content }] : content.filter(({ type }) => type === "text");
    return blocks.map(({ text }) => ({ text, injected: INJECTED.test(text) }));
  });
}

function sendError(response, status, message, headers) {
  const error = { type: ERROR_TYPES[status] ?? "api_error", message };
  sendJson(response, status, { type: "error", error }, headers);
}

async function sendReply(step, body, response) {
  if (step.error) return sendError(response, step.error, step.message ?? "Scripted failure", step.headers);
  if (step.usageLimit) {
    return sendError(response, 429, "Usage limit reached", {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      "anthropic-ratelimit-unified-reset": toEpochSeconds(step.usageLimit),
    });
  }
  const send = startEventStream(response, step.headers);
  const usage = { input_tokens: step.tokens ?? 100, output_tokens: 20 };
  send("message_start", {
    message: { id: generateId("msg"), type: "message", role: "assistant", model: body.model, content: [], usage },
  });
  let index = 0;
  if (step.replyText) {
    send("content_block_start", { index, content_block: { type: "text", text: "" } });
    for await (const text of streamText(step, response)) {
      send("content_block_delta", { index, delta: { type: "text_delta", text } });
    }
    send("content_block_stop", { index: index++ });
  }
  const calls = buildToolCalls(step, getTools(body));
  for (const [name, input] of calls) {
    send("content_block_start", {
      index,
      content_block: { type: "tool_use", id: generateId("toolu"), name, input: {} },
    });
    send("content_block_delta", { index, delta: { type: "input_json_delta", partial_json: JSON.stringify(input) } });
    send("content_block_stop", { index: index++ });
  }
  send("message_delta", { delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage });
  send("message_stop");
  response.end();
}

export const messagesApi = {
  agent: "claude",
  turns: listTurns,
  reply: sendReply,
  /** Requests without tools are Claude Code's own, such as naming the session. */
  getAuxiliaryResponse: (body) => (body.tools?.length ? undefined : { replyText: '{"title":"Scripted session"}' }),
  /** A plan is written to a file before it is put to the user. */
  expand: ({ plan, ...step }) => (plan ? [{ ...step, planFile: plan }, { tool: "ExitPlanMode" }] : [step]),
};
