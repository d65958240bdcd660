// A scriptable MCP server for tests. It uses no library, so that it starts fast and can misbehave.
//
//   node upstream.js [flags]     speaks over stdio
//   node upstream.js --http      speaks Streamable HTTP on 127.0.0.1, and prints its URL as the first line
//
// Environment
//   CALLS_FILE    gets {tool, arguments, meta, pid} as a JSON line for each call, before the call is acted on
//   EVENTS_FILE   gets {event, pid} for each start, grandchild, list, cancelled, refused and session_end
//
// Tools
//   echo (read-only), write   take anything, and return their arguments as structuredContent and as text
//   pay                       a write that takes exactly `account` and `amount`
//   env (read-only)           returns {env, cwd, pid, headers}
//   add_tool {name}           adds a tool and sends list_changed
//   expire_session            over HTTP, forgets every session once it has answered
//
// Arguments that every tool obeys
//   delay_ms: N       waits first                  wait_for: PATH   waits until that file exists
//   progress: N       reports N steps              hang: true       never answers
//   fail: true|TEXT   answers with isError         rpc_error: CODE  answers with a JSON-RPC error
//   crash: true       exits without answering      exit_after: true exits right after answering
//   bytes: N          answers N bytes of text      result: VALUE    answers exactly this result
//   status: N         over HTTP, answers with this status          drop: true   over HTTP, cuts the connection
//   error_data: VALUE goes with rpc_error          body, headers    go with status
//   refuse: N         over HTTP, answers the first N such calls with `status`, before they count as calls
//
// Flags
//   --tools N            adds tool_1 … tool_N      --page-size N       lists in pages
//   --cursor-loop        the last page points back --odd-tools         lists malformed entries too
//   --fail-start         exits at once             --fail-first-start PATH   does so if PATH is missing, and creates it
//   --start-after PATH   answers nothing until that file exists
//   --fail-lists N       fails the first N lists   --hang-list         never answers a list
//   --stderr TEXT        writes this at the start  --noise             writes stray lines to stdout
//   --grandchild         starts a child process    --stubborn          it and its child ignore SIGTERM and end of input
//   --port N             over HTTP, this port      --json              over HTTP, answers as JSON and not as a stream
//   --token TEXT         over HTTP, requires this bearer token
//   --expired-status N   over HTTP, answers an unknown session with this, and not with 404
//   --resumable          over HTTP, ends each call's stream early, and answers when the client resumes it
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";

const typed = (type, names) => names.split(" ").map((name) => [name, { type }]);
const { values: flags } = parseArgs({
  options: Object.fromEntries([
    ...typed("boolean", "http json resumable cursor-loop odd-tools fail-start hang-list noise grandchild stubborn"),
    ...typed("string", "tools page-size fail-first-start start-after fail-lists stderr port token expired-status"),
  ]),
});

const OPEN = { type: "object", additionalProperties: true };
const PAYMENT = {
  type: "object",
  properties: { account: { type: "string" }, amount: { type: "number" } },
  required: ["account", "amount"],
  additionalProperties: false,
};
const READ_ONLY = { annotations: { readOnlyHint: true } };
const tool = (name, description, more) => ({ name, description, inputSchema: OPEN, ...more });
const tools = [
  tool("echo", "Returns its arguments.", READ_ONLY),
  tool("write", "Pretends to write, and returns its arguments."),
  tool("pay", "Pays an amount into an account.", { inputSchema: PAYMENT }),
  tool("env", "Returns the server's environment.", READ_ONLY),
  tool("add_tool", "Adds a tool."),
  tool("expire_session", "Forgets every HTTP session."),
  ...(flags["odd-tools"]
    ? [null, { description: "No name." }, { name: "odd", description: 7, inputSchema: null }]
    : []),
  ...Array.from({ length: Number(flags.tools ?? 0) }, (_, index) => tool(`tool_${index + 1}`, "One of many.")),
];
const sessions = new Set();
const refusals = new Map();
let listsToFail = Number(flags["fail-lists"] ?? 0);

const never = () => new Promise(() => {});
const text = (value) => [{ type: "text", text: value }];
const frame = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });
const rpcError = (code, message, data) => ({ error: { code, message, data } });
const append = (file, entry) => file && appendFileSync(file, `${JSON.stringify({ pid: process.pid, ...entry })}\n`);
const note = (event, more) => append(process.env.EVENTS_FILE, { event, ...more });

async function fileAppears(path) {
  while (path && !existsSync(path)) await delay(10);
}

async function listTools({ cursor = "0" }) {
  note("list");
  if (flags["hang-list"]) await never();
  if (listsToFail-- > 0) return rpcError(-32603, "The tools are not ready.");
  const end = Number(cursor) + Number(flags["page-size"] ?? tools.length);
  const afterLast = flags["cursor-loop"] ? "0" : undefined;
  return { result: { tools: tools.slice(Number(cursor), end), nextCursor: end < tools.length ? `${end}` : afterLast } };
}

async function callTool({ name, arguments: args = {}, _meta: meta }, peer) {
  if (args.refuse) {
    const refusedSoFar = refusals.get(JSON.stringify(args)) ?? 0;
    refusals.set(JSON.stringify(args), refusedSoFar + 1);
    if (refusedSoFar < args.refuse) {
      note("refused");
      peer.abort(args);
      await never();
    }
    args = { ...args, status: undefined };
  }
  append(process.env.CALLS_FILE, { tool: name, arguments: args, meta });
  if (!tools.some((entry) => entry?.name === name)) return rpcError(-32602, `Unknown tool: ${name}`);
  for (let step = 1; meta?.progressToken !== undefined && step <= args.progress; step++) {
    const params = { progressToken: meta.progressToken, progress: step, total: args.progress, message: `step ${step}` };
    peer.send({ method: "notifications/progress", params });
  }
  if (args.delay_ms) await delay(args.delay_ms);
  await fileAppears(args.wait_for);
  if (args.crash) process.exit(1);
  if (args.status || args.drop) peer.abort(args);
  if (args.hang || args.status || args.drop) await never();
  if (args.exit_after) setImmediate(() => process.exit(0));
  if (args.rpc_error) return rpcError(args.rpc_error, "The request failed, as asked.", args.error_data);
  if (args.fail)
    return { result: { content: text(args.fail === true ? "Failed, as asked." : args.fail), isError: true } };
  if (args.bytes) return { result: { content: text("x".repeat(args.bytes)) } };
  if ("result" in args) return { result: args.result };

  if (name === "expire_session") sessions.clear();
  if (name === "add_tool") {
    tools.push(tool(args.name, "Added later."));
    peer.send({ method: "notifications/tools/list_changed" });
  }
  const value =
    name === "env" ? { env: process.env, cwd: process.cwd(), pid: process.pid, headers: peer.headers } : args;
  return { result: { content: text(JSON.stringify(value)), structuredContent: value } };
}

async function answer({ method, params = {} }, peer) {
  if (method === "tools/call") return callTool(params, peer);
  if (method === "tools/list") return listTools(params);
  if (method === "ping") return { result: {} };
  if (method !== "initialize") return rpcError(-32601, "Method not found");
  await fileAppears(flags["start-after"]);
  const serverInfo = { name: "upstream", version: "1.0.0" };
  return {
    result: { protocolVersion: params.protocolVersion, capabilities: { tools: { listChanged: true } }, serverInfo },
  };
}

async function receive(message, peer) {
  if (message.method === "notifications/cancelled") note("cancelled");
  if (message.method && "id" in message) peer.send({ ...(await answer(message, peer)), id: message.id });
}

function serveStdio() {
  const noise = flags.noise ? 'Listening…\n{"level":"info"}\n' : "";
  const peer = { send: (message) => process.stdout.write(`${noise}${frame(message)}\n`) };
  createInterface({ input: process.stdin })
    .on("line", (line) => receive(JSON.parse(line), peer))
    .on("close", () => flags.stubborn || process.exit(0));
}

async function serveHttp() {
  const { createServer } = await import("node:http");
  const { json } = await import("node:stream/consumers");
  const suspended = new Map();

  async function respond(request, response, message) {
    const begin = () => {
      if (response.headersSent) return;
      response.writeHead(200, { "content-type": flags.json ? "application/json" : "text/event-stream" });
    };
    await receive(message, {
      headers: request.headers,
      send(reply) {
        begin();
        if (!flags.json) response.write(`data: ${frame(reply)}\n\n`);
        else if ("id" in reply) response.write(frame(reply));
      },
      abort: ({ status, headers, body }) =>
        status ? response.writeHead(status, headers).end(body) : response.write("", () => response.destroy()),
    });
    if (!response.headersSent) response.writeHead(202);
    response.end();
  }

  const server = createServer(async (request, response) => {
    const { authorization, "mcp-session-id": session, "last-event-id": lastEvent } = request.headers;
    if (flags.token && authorization !== `Bearer ${flags.token}`) return response.writeHead(401).end();
    if (suspended.has(lastEvent)) return respond(request, response, suspended.get(lastEvent));
    if (request.method === "GET") return response.writeHead(405).end();
    if (request.method === "DELETE") {
      if (sessions.delete(session)) note("session_end");
      return response.end();
    }
    const message = await json(request);
    if (message.method === "initialize") {
      const id = crypto.randomUUID();
      sessions.add(id);
      response.setHeader("mcp-session-id", id);
    } else if (!sessions.has(session)) {
      return response.writeHead(Number(flags["expired-status"] ?? 404)).end();
    }
    if (!flags.resumable || message.method !== "tools/call") return respond(request, response, message);
    const event = crypto.randomUUID();
    suspended.set(event, message);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(`id: ${event}\nretry: 10\ndata: \n\n`);
  });
  server.listen(Number(flags.port ?? 0), "127.0.0.1", () =>
    console.log(`http://127.0.0.1:${server.address().port}/mcp`),
  );
}

note("start");
if (flags.stderr) console.error(flags.stderr);
const marker = flags["fail-first-start"];
if (flags["fail-start"] || (marker && !existsSync(marker))) {
  if (marker) writeFileSync(marker, "");
  console.error("Failed to start, as asked.");
  process.exit(3);
}
// Whatever lingers ends by itself after a minute, so that a failing test leaves nothing behind.
if (flags.stubborn) {
  process.on("SIGTERM", () => {});
  setTimeout(() => process.exit(0), 60_000);
}
if (flags.grandchild) {
  const { spawn } = await import("node:child_process");
  const script = `${flags.stubborn ? 'process.on("SIGTERM", () => {});' : ""} console.log(); setTimeout(() => {}, 60_000)`;
  const child = spawn(process.execPath, ["-e", script], { stdio: ["ignore", "pipe", "inherit"] });
  await new Promise((resolve) => child.stdout.once("data", resolve));
  note("grandchild", { pid: child.pid });
}
await (flags.http ? serveHttp() : serveStdio());
