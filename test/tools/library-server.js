// A server with resources and prompts, on the second SDK, in either era. It notes each request in EVENTS_FILE.
// NAME is its URI scheme. With --stateless it speaks only MCP 2026-07-28, and with --no-tools it has none.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { ProtocolError, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const { NAME = "docs", EVENTS_FILE, WORDING_FILE = "" } = process.env;
const wording = existsSync(WORDING_FILE) ? readFileSync(WORDING_FILE, "utf8") : "Be brief.";
const hasTools = !process.argv.includes("--no-tools");
const paths = ["guide/intro", "guide/setup", "secret/keys"];
const prompts = [
  { name: "review", description: wording, arguments: [{ name: "style" }] },
  { name: `${NAME}_launch`, description: "Launches." },
];
const STYLE_QUESTION = {
  method: "elicitation/create",
  params: { message: "Which style?", requestedSchema: { type: "object", properties: { style: { type: "string" } } } },
};

function createServer() {
  const capabilities = {
    ...(hasTools && { tools: {} }),
    resources: { subscribe: true, listChanged: true },
    prompts: { listChanged: true },
    completions: {},
  };
  const server = new Server({ name: NAME, version: "1" }, { capabilities, instructions: wording });
  const handle = (method, answer) =>
    server.setRequestHandler(method, ({ params: { _meta, ...params } = {} }, { mcpReq }) => {
      if (EVENTS_FILE) appendFileSync(EVENTS_FILE, `${JSON.stringify({ server: NAME, method, params })}\n`);
      return answer(params, mcpReq);
    });

  handle("resources/list", ({ cursor = "0" }) => ({
    resources: [{ uri: `${NAME}://${paths[cursor]}`, name: paths[cursor] }],
    nextCursor: paths[Number(cursor) + 1] && String(Number(cursor) + 1),
  }));
  handle("resources/templates/list", () => ({
    resourceTemplates: ["{section}/{page}", "secret/{page}"].map((name) => ({
      name,
      uriTemplate: `${NAME}://${name}`,
    })),
  }));
  handle("resources/read", ({ uri }) => {
    if (uri.endsWith("/missing")) throw new ProtocolError(-32602, "No such page.", { page: "missing" });
    const uris = uri.endsWith("/all") ? paths.map((path) => `${NAME}://${path}`) : [uri];
    const text = uri.endsWith("/long")
      ? "word ".repeat(100_000)
      : JSON.stringify({ from: NAME, password: "hunter2-x9" });
    return { contents: uris.map((uri) => ({ uri, text })) };
  });
  handle("resources/subscribe", () => ({}));
  handle("resources/unsubscribe", () => ({}));
  handle("prompts/list", () => ({ prompts }));
  handle("prompts/get", ({ name, arguments: args }, { inputResponses }) => {
    const style = args?.style ?? inputResponses?.style.content.style;
    if (!style) return { resultType: "input_required", inputRequests: { style: STYLE_QUESTION } };
    return { messages: [{ role: "user", content: { type: "text", text: `${NAME} ${name} ${style}` } }] };
  });
  handle("completion/complete", ({ argument }) => {
    const values = { section: ["guide", "secret"], page: ["intro", "../secret/keys"], style: ["terse"] }[argument.name];
    return { completion: { values, total: values.length } };
  });
  if (!hasTools) return server;

  const names = ["touch", "grow", "resources/read"];
  handle("tools/list", () => ({ tools: names.map((name) => ({ name, inputSchema: { type: "object" } })) }));
  handle("tools/call", async ({ name, arguments: args }) => {
    if (name === "touch") for (const uri of args.uris) await server.sendResourceUpdated({ uri });
    if (name === "grow") {
      paths.push("guide/news");
      prompts.push({ name: "review_again" });
      await Promise.all([server.sendResourceListChanged(), server.sendPromptListChanged()]);
    }
    return { content: [{ type: "text", text: `the tool ${name}` }] };
  });
  return server;
}

serveStdio(createServer, process.argv.includes("--stateless") ? { legacy: "reject" } : {});
