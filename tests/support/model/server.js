// A scripted mock of the Responses API (Codex) and the Messages API (Claude Code), on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Gate } from "./gate.js";
import { messagesApi } from "./messages.js";
import { responsesApi } from "./responses.js";

const APIS = { "/v1/messages": messagesApi, "/v1/responses": responsesApi };
const UNSCRIPTED = { replyText: "OK." };

/** Agents rewrap and retab what is pasted, so a script is recognised by its first line alone. */
const collapseWhitespace = (text) => text.replace(/\s+/g, " ");
const getMatchKey = (prompt) => collapseWhitespace(prompt.trim().split(/[\r\n]/, 1)[0]).slice(0, 200);

export class ModelServer {
  /** Each request of a conversation: `{ agent, prompt, body }`, where `prompt` is the user's newest. */
  requests = [];
  /** Other hosts that something tried to reach. This server is also the proxy, and refuses them. */
  unexpectedRequests = [];
  #scripts = [];
  #gates = 0;
  #directory;
  #server = createServer((request, response) => {
    this.#serve(request, response).catch((error) => response.destroy(error));
  });

  /** `directory` holds the files that gated commands wait for. */
  static async start(directory) {
    const model = new ModelServer();
    model.#directory = directory;
    model.#server.on("connect", (request, socket) => {
      model.unexpectedRequests.push(request.url);
      socket.destroy();
    });
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${model.#server.address().port}`;
    return model;
  }

  /** Returns the prompt that plays `steps`, in any number of sessions. tests/README.md lists the steps. */
  script(steps, prompt = `Play script ${this.#scripts.length + 1}.`) {
    const script = { matchKey: getMatchKey(prompt) };
    this.#scripts.unshift(script);
    script.steps = steps.map((step) => this.#withSubagentPrompts(step));
    return prompt;
  }

  gate() {
    return new Gate(join(this.#directory, `gate-${++this.#gates}`));
  }

  /** The distinct prompts that have arrived, oldest first. */
  get prompts() {
    return [...new Set(this.requests.map((request) => request.prompt))];
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  #withSubagentPrompts(step) {
    if (step.calls) return { ...step, calls: step.calls.map((call) => this.#withSubagentPrompts(call)) };
    return step.subagent ? { ...step, task: this.script(step.subagent, step.task) } : step;
  }

  async #serve(request, response) {
    if (!request.url.startsWith("/")) this.unexpectedRequests.push(request.url);
    const api = APIS[request.url.split("?")[0]];
    if (!api || request.method !== "POST") return response.writeHead(404).end();
    const body = await json(request);
    const allSteps = this.#scripts.flatMap((script) => script.steps);
    const step = api.getAuxiliaryResponse(body, allSteps) ?? this.#nextStep(api, body);
    await step.after?.wait();
    await api.reply(step, body, response);
  }

  /** The step index is derived from the conversation, so retries and parallel sessions need no state. */
  #nextStep(api, body) {
    let replies = 0;
    for (const turn of api.turns(body).reverse()) {
      if (turn.reply) {
        replies += 1;
        continue;
      }
      const text = collapseWhitespace(turn.text);
      const script = this.#scripts.find(({ matchKey }) => text.includes(matchKey));
      if (!script && turn.injected) continue;
      this.requests.push({ agent: api.agent, prompt: turn.text, body });
      return script?.steps.flatMap(api.expand)[replies] ?? UNSCRIPTED;
    }
    return UNSCRIPTED;
  }
}
