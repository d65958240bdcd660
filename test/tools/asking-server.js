// A server that puts its arguments to the user as questions, and returns the answers. With --stateless it speaks only
// MCP 2026-07-28, on the second SDK, and otherwise only sessions, on the first. CALLS_FILE gets each call's first round.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

const INFO = { name: "asking", version: "1.0.0" };
const OPTIONS = { capabilities: { tools: {}, logging: {} } };
const TOOLS = { tools: [{ name: "ask", inputSchema: { type: "object" } }] };
const saying = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });

async function begin({ wait_for: path, ...args }) {
  appendFileSync(process.env.CALLS_FILE, `${JSON.stringify(args)}\n`);
  while (path && !existsSync(path)) await delay(10);
}

async function serveSessions() {
  const { Server } = await import("@modelcontextprotocol/sdk/server/index.js");
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  const sdk = await import("@modelcontextprotocol/sdk/types.js");
  const server = new Server(INFO, OPTIONS);
  const complete = ({ elicitationId }) => server.createElicitationCompletionNotifier(elicitationId)();
  const visited = new Set();
  server.setRequestHandler(sdk.ListToolsRequestSchema, () => TOOLS);
  server.setRequestHandler(sdk.CallToolRequestSchema, async ({ params: { arguments: args } }) => {
    const { questions = [], logs = [], requires, timeout, visit_ms: visitMs = 0 } = args;
    await begin(args);
    for (const entry of logs) await server.sendLoggingMessage(entry);
    if (requires && !visited.has(requires.url)) {
      visited.add(requires.url);
      setTimeout(complete, 50, requires);
      throw new sdk.UrlElicitationRequiredError([requires], "Sign in first.");
    }
    const answers = [];
    for (const params of questions) {
      answers.push(await server.request({ method: "elicitation/create", params }, sdk.ElicitResultSchema, { timeout }));
      if (params.url && answers.at(-1).action === "accept") await delay(visitMs).then(() => complete(params));
    }
    return saying({ answers, declared: server.getClientCapabilities().elicitation });
  });
  await server.connect(new StdioServerTransport());
}

async function serveStateless() {
  const { Server, CLIENT_CAPABILITIES_META_KEY } = await import("@modelcontextprotocol/server");
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
  const create = () => {
    const server = new Server(INFO, OPTIONS);
    server.setRequestHandler("tools/list", () => TOOLS);
    server.setRequestHandler("tools/call", async ({ params: { arguments: args } }, { mcpReq }) => {
      const state = mcpReq.requestState();
      if (!state) await begin(args);
      for (const { level, data } of args.logs ?? []) await mcpReq.log(level, data);
      const answers = state ? [...JSON.parse(state), mcpReq.inputResponses.next] : [];
      const { elicitationId: _, ...params } = args.questions?.[answers.length] ?? {};
      if (!params.message)
        return saying({ answers, declared: mcpReq.envelope[CLIENT_CAPABILITIES_META_KEY].elicitation });
      const inputRequests = { next: { method: "elicitation/create", params } };
      return { resultType: "input_required", inputRequests, requestState: JSON.stringify(answers) };
    });
    return server;
  };
  serveStdio(create, { legacy: "reject" });
}

await (process.argv.includes("--stateless") ? serveStateless() : serveSessions());
