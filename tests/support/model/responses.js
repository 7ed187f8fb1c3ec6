// Steps as Codex's tools and the Responses API's events.
import {
  buildToolCalls,
  describeOptions,
  generateId,
  sendJson,
  startEventStream,
  streamText,
  toEpochSeconds,
} from "./wire.js";

/** Longer than any test, so that a command's call lasts as long as the command. */
const YIELD_TIMEOUT_MS = 600_000;
const INJECTED = /^\s*(<[a-z_]+[ >]|# AGENTS)/;

const buildAddFilePatch = (path, content) =>
  `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, "+")}\n*** End Patch\n`;

const TOOLS = {
  command: ({ command, justification = "Run a command" }) => [
    "exec_command",
    {
      cmd: command,
      yield_time_ms: YIELD_TIMEOUT_MS,
      sandbox_permissions: "require_escalated",
      justification: justification,
    },
  ],
  approvedCommand: ({ approvedCommand }) => ["exec_command", { cmd: approvedCommand, yield_time_ms: YIELD_TIMEOUT_MS }],
  background: ({ background }) => ["exec_command", { cmd: background, yield_time_ms: 250 }],
  edit: ({ edit, content = "hello\n" }) => ["apply_patch", buildAddFilePatch(edit, content)],
  question: ({ question, options, blocking = true }) =>
    blocking
      ? [
          "request_user_input",
          { questions: [{ id: "choice", header: "Choice", question, options: describeOptions(options) }] },
        ]
      : ["request_user_input_async", { questions: [{ title: question, options }] }],
  subagent: ({ task }) => ["spawn_agent", { task_name: generateId("helper"), fork_turns: "none", message: task }],
  tool: ({ tool, input = {} }) => [tool, input],
};

/** The namespace of each offered tool, by name. Newer models get the list as an input item. */
function listAvailableTools(body) {
  const listed = [body, ...body.input].flatMap((holder) => holder.tools ?? []);
  return new Map(
    listed.flatMap((tool) =>
      tool.type === "namespace" ? tool.tools.map(({ name }) => [name, tool.name]) : [[tool.name, undefined]],
    ),
  );
}

function buildCallItem([name, input], availableTools) {
  if (!availableTools.has(name) && availableTools.has("exec")) {
    const code = `// @exec: {"yield_time_ms": ${YIELD_TIMEOUT_MS}}\ntext(await tools.${name}(${JSON.stringify(input)}));`;
    return buildCallItem(["exec", code], availableTools);
  }
  const call = { id: generateId("fc"), call_id: generateId("call"), name, namespace: availableTools.get(name) };
  return typeof input === "string"
    ? { ...call, type: "custom_tool_call", input }
    : { ...call, type: "function_call", arguments: JSON.stringify(input) };
}

function listTurns(body) {
  const fromModel = (item) => item?.role === "assistant" || /_call$/.test(item?.type);
  return body.input.flatMap((item, index) => {
    if (fromModel(item)) return fromModel(body.input[index - 1]) ? [] : [{ reply: true }];
    if (item.role !== "user" && item.type !== "agent_message") return [];
    const text = item.content.map((part) => part.text ?? part.encrypted_content ?? "").join("");
    return [{ text, injected: item.role !== "user" || INJECTED.test(text) }];
  });
}

/** Codex asks for JSON when it names the session and when its automatic reviewer evaluates a command. */
function getAuxiliaryResponse(body, steps) {
  const requestedFields = body.text?.format?.schema?.properties;
  if (requestedFields?.title) return { replyText: '{"title":"Scripted session"}' };
  if (!requestedFields?.outcome) return undefined;
  const lastInput = JSON.stringify(body.input.at(-1));
  const reviewed = steps.find((step) => step.review && lastInput.includes(step.command));
  const { outcome = "allow", after } = reviewed?.review ?? {};
  const risk = outcome === "allow" ? "low" : "high";
  return {
    after,
    replyText: JSON.stringify({ outcome, risk_level: risk, user_authorization: "high", rationale: "Scripted" }),
  };
}

async function sendReply(step, body, response) {
  if (step.error) {
    return sendJson(response, step.error, { error: { message: step.message ?? "Scripted failure" } }, step.headers);
  }
  if (step.usageLimit) {
    const resets = toEpochSeconds(step.usageLimit);
    const headers = {
      "x-codex-primary-used-percent": 100,
      "x-codex-primary-window-minutes": 300,
      "x-codex-primary-reset-at": resets,
    };
    return sendJson(response, 429, { error: { type: "usage_limit_reached", resets_at: resets } }, headers);
  }
  const send = startEventStream(response, step.headers);
  const id = generateId("resp");
  send("response.created", { response: { id } });
  const calls = buildToolCalls(step, TOOLS).map((call) => buildCallItem(call, listAvailableTools(body)));
  if (step.replyText) {
    const phase = calls.length ? "commentary" : "final_answer";
    const item = { type: "message", role: "assistant", id: generateId("msg"), phase, content: [] };
    send("response.output_item.added", { item });
    for await (const delta of streamText(step, response))
      send("response.output_text.delta", { item_id: item.id, delta });
    send("response.output_item.done", { item: { ...item, content: [{ type: "output_text", text: step.replyText }] } });
  }
  for (const item of calls) send("response.output_item.done", { item });
  const { tokens = 100 } = step;
  const usage = { input_tokens: tokens, output_tokens: 20, total_tokens: tokens + 20 };
  send("response.completed", { response: { id, usage } });
  response.end();
}

export const responsesApi = {
  agent: "codex",
  turns: listTurns,
  getAuxiliaryResponse,
  reply: sendReply,
  expand: ({ plan, ...step }) => [plan ? { ...step, replyText: `<proposed_plan>\n${plan}\n</proposed_plan>` } : step],
};
