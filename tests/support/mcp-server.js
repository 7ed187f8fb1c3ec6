// An MCP server on standard input and output, with one tool that does nothing.
import { createInterface } from "node:readline";

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "shop", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: "buy_item", inputSchema: { type: "object", properties: { item: { type: "string" } } } }],
  }),
  "tools/call": (params) => ({ content: [{ type: "text", text: `Bought ${params.arguments.item}` }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: RESULTS[method]?.(params) ?? {} }));
}
