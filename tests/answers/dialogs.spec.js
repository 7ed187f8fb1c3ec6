// Each kind of dialog is distinguished from other pending requests.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AGENTS, answerRequest, forEachAgent, waitForHooks, waitForRequest } from "../support/agents.js";
import { expect, test, waitUntil } from "../support/index.js";

const MCP_SERVER = { command: process.execPath, args: [join(import.meta.dirname, "../support/mcp-server.js")] };
const MCP_SERVER_ARGUMENTS = {
  claude: ["--mcp-config", JSON.stringify({ mcpServers: { shop: MCP_SERVER } })],
  codex: ["-c", `mcp_servers.shop=${JSON.stringify({ ...MCP_SERVER, required: true }).replaceAll('":', '"=')}`],
};
const buildSubagentStep = (step) => ({ subagent: [step, { replyText: "Done." }] });
const buildReadStep = (file_path) => ({ tool: "Read", input: { file_path } });

forEachAgent(AGENTS, (agent) => {
  test("of two sub-agents' edits, the one on the screen is offered, and each alerts", async ({ grid }) => {
    const stream = await grid.stream({ browser: "a" });
    const [first, second] = ["data.txt", "a.txt"].map((name) => join(grid.home, name));
    const after = grid.model.gate();
    const script = [
      buildSubagentStep({ edit: first }),
      buildSubagentStep({ edit: second, after }),
      { replyText: "Sent." },
    ];
    const session = await grid.start({ agent, script });
    const request = await waitForRequest(grid, session, first);
    await waitUntil(() => stream.alerts().length === 1, "the first alert");
    after.open();
    await waitForHooks(grid, session, "PermissionRequest", 2);
    await answerRequest(grid, session, request);
    await waitForRequest(grid, session, second);
    await expect.poll(() => [first, second].filter(existsSync)).toEqual([first]);
    // The first alert need not wait for its hook, and Claude's dialog names the file without its directory.
    const subjects = () => stream.alerts().map((alert) => alert.session.request?.subject);
    await expect.poll(subjects).toEqual([expect.stringContaining("data.txt"), second]);
  });

  test("an MCP tool is approved for once, and denied", async ({ grid }) => {
    const buy = (item) => ({ tool: "mcp__shop__buy_item", input: { item } });
    const session = await grid.start({ agent, args: MCP_SERVER_ARGUMENTS[agent], script: [buy("tea"), buy("gold")] });
    for (const [item, choice] of Object.entries({ tea: "approve", gold: "deny" })) {
      const hasExpectedRequest = ({ request }) => request?.choices.length > 0 && request.body.includes(item);
      const { request } = await grid.waitForState(session, hasExpectedRequest);
      expect(request).toMatchObject({ kind: "tool", subject: "mcp__shop__buy_item" });
      await answerRequest(grid, session, request, choice);
    }
    await grid.waitForState(session, ({ state }) => ["idle", "done"].includes(state));
    expect(JSON.stringify(grid.model.requests).match(/Bought \w+/g)).toContain("Bought tea");
    expect(JSON.stringify(grid.model.requests) + grid.events(session)).not.toContain("Bought gold");
  });

  test("of several calls to one MCP server, the one on the screen is offered", async ({ grid }) => {
    const items = ["tea", "gold", `a pot ${"with a long description ".repeat(9)}`.trim()];
    const script = [
      ...items.map((item) => buildSubagentStep({ tool: "mcp__shop__buy_item", input: { item } })),
      { replyText: "Sent." },
    ];
    const session = await grid.start({ agent, args: MCP_SERVER_ARGUMENTS[agent], script });
    await waitForHooks(grid, session, "PermissionRequest", items.length);
    const bought = () => items.filter((item) => grid.events(session).includes(`Bought ${item}`));
    const approved = [];
    for (const _ of items) {
      const request = await waitForRequest(grid, session, "mcp__shop__buy_item");
      approved.push(JSON.parse(request.body).item);
      await answerRequest(grid, session, request);
      await expect.poll(() => bought().sort()).toEqual(approved.sort());
    }
  });
});

test("Claude's parallel tool calls are offered one after the other", async ({ grid }) => {
  const files = ["one/notes.txt", "two/notes.txt"].map((file) => grid.write(file, "text"));
  const session = await grid.start({
    agent: "claude",
    script: [{ calls: files.map(buildReadStep) }, { replyText: "Done." }],
  });
  await waitForHooks(grid, session, "PermissionRequest", 2);
  // Claude may ask in either order.
  const first = await waitForRequest(grid, session, "Read(");
  const [answered, other] = first.subject.includes(files[0]) ? files : files.toReversed();
  expect(first.subject).toBe(`Read(${answered})`);
  await answerRequest(grid, session, first);
  await answerRequest(grid, session, await waitForRequest(grid, session, `Read(${other})`));
  await grid.waitForState(session, "done");
});
