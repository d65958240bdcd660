// An MCP server that lists the tools in the JSON file that it is given, however odd they are. A call is answered with
// its `answer` argument, which is a whole result, or else with its arguments as text.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const tools = JSON.parse(readFileSync(process.argv[2], "utf8"));
const handlers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "scripted", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ arguments: args }) => args.answer ?? { content: [{ type: "text", text: JSON.stringify(args) }] },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: handlers[method]?.(params) ?? {} }));
}
