// An MCP server on the SDK whose tools are those in the JSON file that it is given. `touch` reads the file again and
// announces a change, and any call with `exit: true` ends the server. It answers nothing while FILE.hold exists.
// While FILE.unannounced exists, it reads the file for each list. Only a client with elicitation gets tools named ask*.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [file] = process.argv.slice(2);
const read = () => JSON.parse(readFileSync(file, "utf8").replaceAll("$KEY", process.env.API_KEY));
while (existsSync(`${file}.hold`)) await delay(10);
let tools = read();

const server = new Server({ name: "changing", version: "1" }, { capabilities: { tools: { listChanged: true } } });
server.setRequestHandler(ListToolsRequestSchema, () => {
  if (existsSync(`${file}.unannounced`)) tools = read();
  return { tools: tools.filter(({ name }) => !name.startsWith("ask") || server.getClientCapabilities().elicitation) };
});
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  appendFileSync(process.env.CALLS_FILE, `${JSON.stringify({ tool: params.name })}\n`);
  if (params.arguments?.exit) process.exit(0);
  if (params.name === "touch") {
    tools = read();
    await server.sendToolListChanged();
  }
  return { content: [{ type: "text", text: "{}" }] };
});
await server.connect(new StdioServerTransport());
