import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/common/limits.js";
import { inProject, sandbox } from "../support/sandbox.js";
import { rig } from "./rig.js";

const STATELESS = inProject("test/tools/stateless-server.js");
const said = ({ result }) => JSON.parse(result.content[0].text);

test.for(["stdio", "HTTP"])("a server that speaks only 2026-07-28 works over %s", async (transport, context) => {
  const { open, node, listening, events, path } = rig(context);
  const server = transport === "stdio" ? node(STATELESS) : await listening(STATELESS, "--http");
  const { call, names } = open({ up: { ...server, roots: [path("my notes")] } });
  expect(await names("up")).toContain("route");

  for (const region of ["west", " 世界\n", "=?base64?x?=", ""]) {
    const { result } = await call("up.route", { region });
    expect(result).toEqual({ content: [{ type: "text", text: JSON.stringify({ region }) }] });
  }
  expect((await call("up.list")).result.structuredContent).toEqual({ result: [1, 2] });
  expect((await call("up.absent")).result).toMatchObject({ isError: true });
  expect(said(await call("up.ask", { method: "roots/list" }))).toEqual({
    roots: [{ uri: pathToFileURL(path("my notes")).href, name: "my notes" }],
    state: "kept",
  });

  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  expect(await call("up.hang", {}, options)).toMatchObject({ kind: "lost", code: "cancelled" });
  await expect.poll(() => events("cancelled")).toHaveLength(1);

  await call("up.add");
  await expect.poll(() => names("up")).toContain("added");
});

/** An HTTP+SSE server on the first SDK. */
async function sseServer({ onTestFinished }) {
  const sessions = new Map();
  const text = (value) => ({ content: [{ type: "text", text: value }] });
  const http = createServer(async (request, response) => {
    if (request.headers["x-key"] !== "right") return response.writeHead(401).end("Wrong key");
    if (request.method === "POST") {
      const session = sessions.get(new URL(request.url, "http://host").searchParams.get("sessionId"));
      return session ? session.handlePostMessage(request, response) : response.writeHead(404).end();
    }
    const server = new McpServer({ name: "old", version: "1.0.0" });
    server.registerTool("declared", {}, () => text(JSON.stringify(server.server.getClientCapabilities())));
    server.registerTool("roots", {}, async () => text(JSON.stringify(await server.server.listRoots())));
    server.registerTool("large", {}, () => text("x".repeat(LIMITS.resultBytes)));
    server.registerTool("drop", {}, () => new Promise(() => response.destroy()));
    const transport = new SSEServerTransport("/messages", response);
    sessions.set(transport.sessionId, transport);
    await server.connect(transport);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const url = `http://127.0.0.1:${http.address().port}/sse`;
  return { sessions, server: { type: "sse", url, headers: { "x-key": "right" } } };
}

test("an HTTP+SSE server works, and its session is opened again when it ends", async (context) => {
  const { server, sessions } = await sseServer(context);
  const { call, listing } = rig(context).open({
    up: server,
    rooted: { ...server, roots: ["/srv/data"] },
    keyless: { ...server, headers: {} },
    untyped: { ...server, type: "http" },
  });
  expect((await listing("keyless")).fault).toContain("HTTP 401: Wrong key");
  expect((await listing("untyped")).fault).toContain('needs "type: sse"');

  expect(said(await call("up.declared"))).toEqual({});
  expect((await call("up.roots")).result.isError).toBe(true);
  expect(said(await call("rooted.declared"))).toEqual({ roots: {} });
  expect(said(await call("rooted.roots"))).toEqual({ roots: [{ uri: "file:///srv/data", name: "data" }] });

  for (const [upset, outcome] of [
    [() => sessions.clear(), undefined],
    [() => call("up.drop"), { kind: "lost", code: "unavailable" }],
    [() => call("up.large"), { kind: "lost", code: "too_large" }],
  ]) {
    expect(await upset()).toEqual(outcome && expect.objectContaining(outcome));
    expect((await call("up.declared", {}, { onLateAnswer() {} })).kind).toBe("result");
  }
});

test("the filesystem server is confined to the workflow's roots", async () => {
  const { workflow, connect, path, pawl } = sandbox();
  mkdirSync(path("notes"));
  const args = [inProject("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")];
  const withRoots = (roots) =>
    workflow({ servers: { fs: { command: process.execPath, args, roots } }, states: { open: { allow: ["fs.*"] } } });
  const agent = await connect(withRoots(["notes"]));
  await expect.poll(async () => (await agent.call("list_allowed_directories")).text).toContain(path("notes"));

  const { stdout } = await pawl("check", withRoots(["~/notes", "file:///notes", "${UNSET:-}"]), "--offline");
  expect(stdout.match(/a root must be the path of a folder/g)).toHaveLength(3);
});
