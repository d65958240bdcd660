// A server on the second SDK that speaks only MCP 2026-07-28: over stdio, or with --http on a URL that it prints.
import { appendFileSync } from "node:fs";
import { serve } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const note = (event) => appendFileSync(process.env.EVENTS_FILE, `${JSON.stringify({ event })}\n`);
const saying = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const added = [];
let handler;

function createServer() {
  const server = new McpServer({ name: "stateless", version: "1.0.0" });
  const tool = (name, run, shape = {}) => server.registerTool(name, { inputSchema: z.object(shape) }, run);
  const routed = { region: z.string().meta({ "x-mcp-header": "Region" }) };
  tool("route", saying, routed);
  tool("list", () => ({ ...saying([1, 2]), structuredContent: [1, 2] }));
  tool(
    "ask",
    ({ method }, { mcpReq }) =>
      mcpReq.inputResponses
        ? saying({ ...mcpReq.inputResponses.question, state: mcpReq.requestState() })
        : { resultType: "input_required", inputRequests: { question: { method } }, requestState: "kept" },
    { method: z.string() },
  );
  tool("hang", async (_, { mcpReq }) => {
    const params = { progressToken: mcpReq._meta.progressToken, progress: 1 };
    await mcpReq.notify({ method: "notifications/progress", params });
    await new Promise((resolve) => mcpReq.signal.addEventListener("abort", resolve));
    note("cancelled");
    return saying("too late");
  });
  tool("add", () => {
    added.push("added");
    if (handler) handler.notify.toolsChanged();
    else tool("added", saying);
    return saying("done");
  });
  for (const name of added) tool(name, saying);
  return server;
}

if (process.argv.includes("--http")) {
  handler = createMcpHandler(createServer, { legacy: "reject" });
  serve({ fetch: (request) => handler.fetch(request), hostname: "127.0.0.1", port: 0 }, ({ port }) =>
    console.log(`http://127.0.0.1:${port}/mcp`),
  );
} else {
  serveStdio(createServer, { legacy: "reject" });
}
