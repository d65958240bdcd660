import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { callStateless, startDaemon } from "../daemon/rig.js";
import { served } from "../support/in-process.js";
import { PAWL, sandbox } from "../support/sandbox.js";
import { scripted } from "../support/scripted.js";

const MOVING = { states: { here: { tools: { move: { use: "up.write", goto: "here" } } } } };

describe("structuredContent beside a briefing", () => {
  const expectKept = (result, isKept = true) => {
    expect(result.structuredContent).toEqual(isKept ? { n: 1 } : undefined);
    expect(result._meta.pawl.result).toEqual({ n: 1 });
    expect(result.content.at(-1).text).toContain("State: here");
  };

  test.each([true, false])("follows the library's keepStructured: %s", async (keepStructured) => {
    const tools = { move: { use: "local.write", goto: "here" } };
    const agent = await served({ states: { here: { tools } } }, { keepStructured });
    expectKept((await agent.call("move", { n: 1 })).raw, keepStructured);
  });

  test("stays for pawl call, and for serve --keep-structured", async () => {
    const box = sandbox();
    const file = box.workflow(MOVING);
    expectKept(await box.json("call", file, "move", '{"n": 1}', "--run", "script"));
    const agent = await box.connect(file, { flags: ["--keep-structured"] });
    expectKept((await agent.call("move", { n: 1 })).raw);
  });

  test("stays for a URL that asks, in both eras", async () => {
    const daemon = await startDaemon(onTestFinished, { definition: MOVING });
    const path = "/mcp/test?keep-structured";
    expectKept((await (await daemon.agent({ path })).call("move", { n: 1 })).raw);
    const { run } = (await callStateless(daemon, "pawl_start", {})).result._meta.pawl;
    const move = (path) => callStateless(daemon, "pawl_call", { run, tool: "move", arguments: { n: 1 } }, { path });
    expectKept((await move(path)).result);
    expectKept((await move(`${path}=false`)).result, false);
    expect((await move(`${path}=maybe`)).error.message).toContain("keep-structured must be true or false");
  });
});

test("a call's and a result's _meta arrive, without the client's link's keys, and a look-up gets only the trace", async () => {
  const box = sandbox();
  const move = { use: "up.write", goto: "here", look_up: { first: { use: "up.echo" } } };
  const { client } = await box.connect(box.workflow({ states: { here: { tools: { move } } } }));
  const trace = { traceparent: `00-${"1".repeat(32)}-${"2".repeat(16)}-01`, tracestate: "a=b" };
  const result = { content: [], _meta: { "example.com/cost": 3 }, extension: true };
  const _meta = { ...trace, "example.com/locale": "fr", "io.modelcontextprotocol/logLevel": "debug" };
  expect(await client.callTool({ name: "move", arguments: { result }, _meta })).toMatchObject({
    _meta: result._meta,
    extension: true,
  });
  const { progressToken, ...arrived } = box.sent()[1].meta;
  expect([box.sent()[0].meta, arrived]).toEqual([trace, { ...trace, "example.com/locale": "fr" }]);
});

test("every field of a tool's definition arrives, locked or not, and a malformed one costs only itself", async () => {
  const inputSchema = { type: "object" };
  const extras = {
    icons: [{ src: "data:image/png;base64,AA==", sizes: ["16x16"], theme: "dark" }],
    execution: { taskSupport: "forbidden" },
    _meta: { "example.com/group": "files" },
  };
  const odd = [{ icons: [{ src: 7 }] }, { icons: {} }, { execution: { taskSupport: "maybe" } }, { _meta: null }];
  const box = scripted(
    [{ name: "full", inputSchema, ...extras }, ...odd.map((more, n) => ({ name: `odd${n}`, inputSchema, ...more }))],
    { allow: ["up.*"] },
  );
  const tools = await (await box.connect(box.file)).tools();
  expect(tools[0]).toMatchObject(extras);
  expect(tools.filter(({ name }) => name.startsWith("odd"))).toHaveLength(odd.length);
  await box.pawl("lock", box.file);
  expect((await (await box.connect(box.file)).tools()).find(({ name }) => name === "full")).toMatchObject(extras);
  expect(readFileSync(box.path("workflow.lock.json"), "utf8")).toContain("example.com/group");
});

describe("a client of revision 2026-07-28 on stdio", () => {
  const tools = {
    echo: { use: "up.echo" },
    tip: { use: "up.pay", approval: { by: "user" } },
    hold: { goto: "held" },
  };
  const WORKFLOW = { states: { open: { tools }, held: { after: { "50ms": "done" } }, done: { final: "success" } } };

  async function connect(box, view, mode) {
    const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } };
    const client = new Client({ name: "modern", version: "1" }, options);
    client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));
    const args = [PAWL, "serve", box.workflow(WORKFLOW), "--tools", view];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: box.env }));
    onTestFinished(() => client.close());
    return Object.assign(client, { names: async () => (await client.listTools()).tools.map(({ name }) => name) });
  }

  test("is served under --tools fixed, with progress, cancellation, approvals and timers", async () => {
    const box = sandbox();
    const client = await connect(box, "fixed", { pin: "2026-07-28" });
    expect(await client.names()).toEqual(["pawl_start", "pawl_status", "pawl_call"]);
    const { run } = (await client.callTool({ name: "pawl_start" }))._meta.pawl;
    const call = (tool, args, options) =>
      client.callTool({ name: "pawl_call", arguments: { run, tool, arguments: args } }, options);

    const stop = new AbortController();
    const hanging = call("echo", { progress: 1, hang: true }, { signal: stop.signal, onprogress: () => stop.abort() });
    await expect(hanging).rejects.toThrow();
    expect((await call("tip", { account: "a", amount: 1 }))._meta.pawl.outcome).toBe("success");
    expect(box.sent().map(({ tool }) => tool)).toEqual(["echo", "pay"]);
    await call("hold", {});
    await expect.poll(async () => (await box.json("show", run)).status).toBe("succeeded");
    expect(JSON.stringify(await box.json("log", run))).toMatch(/"cancelled".*user:modern/);
  });

  test.each(["auto", "dynamic"])(
    "falls back to a session under --tools %s, and keeps its named tools",
    async (view) => {
      const client = await connect(sandbox(), view, "auto");
      expect(client.getNegotiatedProtocolVersion()).toBe("2025-11-25");
      expect(await client.names()).toContain("tip");
    },
  );

  test("has the requests that it pipes in answered", async () => {
    const box = sandbox();
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const input = JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "pawl_start", _meta },
    });
    const { stdout } = await box.pawl("serve", box.workflow(WORKFLOW), "--tools", "fixed", { input });
    expect(JSON.parse(stdout).result).toMatchObject({ resultType: "complete", _meta: { pawl: { state: ["open"] } } });
  });
});
