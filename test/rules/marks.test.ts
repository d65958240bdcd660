import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { defineWorkflow, keepsMarks } from "../../src/workflow/index.js";
import { callStateless, openSession, rpc, startDaemon } from "../daemon/rig.js";
import { project } from "../hooks/support.js";
import { served } from "../support/in-process.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { sandbox } from "../support/sandbox.js";
import { eventsOf } from "./support.js";

const rulesFor = (read, write) => [
  { name: "taint", calls: read, mark: ["untrusted"] },
  { name: "no_leaks", calls: write, require: [{ that: "!marks.untrusted", else: "Not after reading." }] },
];
const rules = rulesFor("local.read", "local.write");
const desk = {
  rules,
  restart: true,
  instructions: [{ when: "marks.untrusted", text: "Take care." }],
  states: { open: { allow: ["local.*"], tools: { share: { when: "!marks.untrusted" }, note: { goto: "open" } } } },
};
const codeOf = async (agent, tool, args) => (await agent.call(tool, args)).code;

describe("a mark", () => {
  it("is set by a call that fails, changes the offer, and outlasts a new run and a rollback until it is cleared", async () => {
    const agent = await served(desk);
    const { run: first } = await agent.call("write");
    await agent.tools();
    const { listChanges } = agent;
    expect((await agent.call("read", { fail: true })).text).toContain("Take care.");
    await expect.poll(() => agent.listChanges).toBeGreaterThan(listChanges);
    expect(await agent.names()).not.toContain("share");

    const { run } = await agent.call("pawl_start");
    expect(run).not.toBe(first);
    expect((await agent.box.pawl("rollback", run, "--to", "1")).code).toBe(0);
    expect(await codeOf(agent, "write", { n: 2 })).toBe("requirement_failed");
    expect((await agent.box.pawl("show", run)).stdout).toMatch(/Marks +untrusted/);

    const stranger = await served(desk, { box: agent.box });
    expect(await codeOf(stranger, "write", { n: 3 })).toBeUndefined();

    expect((await agent.box.json("unmark", run)).run.marks).toEqual([]);
    expect(await codeOf(agent, "write", { n: 4 })).toBeUndefined();
    expect((await agent.box.json("show", first)).marks).toEqual(["untrusted"]);
    const events = (await eventsOf(agent)).filter(({ marks }) => marks);
    expect(events.map(({ type, inherited }) => [type, inherited])).toEqual([
      ["marked", true],
      ["unmarked", undefined],
    ]);
  });

  it("stops a write that comes while the read is under way, and one in an earlier run", async () => {
    const agent = await served(desk, { view: "fixed" });
    const [{ run: earlier }, { run }] = [await agent.call("pawl_start"), await agent.call("pawl_start")];
    const call = (id, tool, args = {}) => agent.call("pawl_call", { run: id, tool, arguments: args });
    const [read, write] = [call(run, "read", { hold: "read" }), call(run, "write")];
    expect((await write).code).toBe("requirement_failed");
    expect((await call(earlier, "write")).code).toBe("requirement_failed");
    agent.release("read");
    await read;
    expect(agent.sent.map(({ tool }) => tool)).toEqual(["read"]);

    const lenient = { pawl: 1, name: "test", module: "tools.js", initial: "open", ...desk };
    const { stdout } = await agent.box.pawl("replay", agent.box.write("w.yaml", stringify(lenient)), "--run", earlier);
    expect(stdout).toContain("Not after reading.");
  });

  it("follows a client that connects anew into its later runs, though its run had only inherited the mark", async () => {
    const before = await served(desk, { view: "fixed" });
    await before.call("pawl_call", { run: (await before.call("pawl_start")).run, tool: "read" });
    const { run: inheritor } = await before.call("pawl_start");
    await before.close();

    const after = await served(desk, { view: "fixed", box: before.box });
    await after.call("pawl_status", { run: inheritor });
    const { run } = await after.call("pawl_start");
    expect(await codeOf(after, "pawl_call", { run, tool: "write" })).toBe("requirement_failed");
  });

  it("stops the items of a batch that have yet to go out", async () => {
    const step = { use: "local.write", each: { in: ["a", "b"], concurrency: 1 }, with: { hold: "${{ item }}" } };
    const states = { open: { allow: ["local.read"], tools: { go: { goto: "batch" } } }, batch: { steps: [step] } };
    const agent = await served({ rules, states }, { view: "fixed" });
    const [one, other] = [await agent.call("pawl_start"), await agent.call("pawl_start")];
    const going = agent.call("pawl_call", { run: one.run, tool: "go" });
    await expect.poll(() => agent.sent.length).toBe(1);
    await agent.call("pawl_call", { run: other.run, tool: "read" });
    agent.release("a");
    await going;
    expect(agent.sent.map(({ tool }) => tool)).toEqual(["write", "read"]);
  });

  it("sticks to the chat that hooks name, and to no other", async () => {
    const { chat } = project({ rules: rulesFor("ide.fetch", "ide.edit"), states: { work: { allow: ["ide.*"] } } });
    const edit = (id) => chat(id).tool("Write", { file_path: "a.js" });
    await chat("one").tool("WebFetch", { url: "https://example.com" });
    expect([await edit("one"), await edit("two")]).toEqual([expect.stringContaining("Not after reading."), undefined]);
  });

  it("hides a tool in a past step only from when it was set", async ({ onTestFinished }) => {
    const states = { open: { allow: ["up.echo"], tools: { share: { when: "!marks.untrusted" } } } };
    const daemon = await startDaemon(onTestFinished, {
      definition: { rules: rulesFor("up.echo", "up.write"), states },
    });
    const { run } = await (await daemon.agent({ path: "/mcp/test?tools=dynamic" })).call("echo");
    const shown = async (step) => (await daemon.api(`runs/${run}/steps/${step}`)).text();
    expect(await shown(1)).not.toContain("when is false");
    expect(await shown(2)).toContain("when is false: !marks.untrusted");
  });

  it.skipIf(!hasPostgres)("follows a session, or else its caller, to another replica", async ({ onTestFinished }) => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.remove());
    const definition = { rules: rulesFor("up.echo", "up.write"), states: { open: { allow: ["up.echo", "up.write"] } } };
    const one = await startDaemon(onTestFinished, {
      definition,
      env: { PAWL_LEDGER: await postgres.createDatabase() },
    });
    const two = await one.start("--port", "0");
    const session = await openSession(one, { path: "/mcp/test?tools=fixed" });
    const { token } = await one.token();
    const clients = [
      async (name, args, { url }) => (await session(rpc("tools/call", { name, arguments: args }), { url })).json(),
      (name, args, { url }) => callStateless(one, name, args, { url }),
      (name, args, { url }) => callStateless(one, name, args, { url, token }),
    ];
    for (const client of clients) {
      const ask = async (...request) => (await client(...request)).result._meta.pawl;
      const [earlier, later] = [await ask("pawl_start", {}, two), await ask("pawl_start", {}, one)];
      const write = () => ask("pawl_call", { run: earlier.run, tool: "write" }, two);
      expect((await write()).outcome).toBe("success");
      await ask("pawl_call", { run: later.run, tool: "echo" }, one);
      expect((await write()).code).toBe("requirement_failed");
    }
  });
});

describe("a minion's marks", () => {
  const object = (properties) => ({ type: "object", properties });
  const reader = (output, tools) => ({
    pawl: 1,
    name: "test",
    servers: { up: { command: "unused" } },
    models: { small: { provider: "anthropic", model: "small" } },
    vars: { text: "", count: 0 },
    rules: rulesFor("up.read", "up.write"),
    initial: "reading",
    states: {
      reading: { minion: {}, instructions: "Read.", allow: ["up.*"], tools, output, next: "acting" },
      acting: { allow: ["up.write"] },
    },
  });
  const closed = object({ kind: { enum: ["a", "b"] } });

  it.each([
    [closed, true],
    [object({ n: { type: ["integer", "null"] }, all: { type: "array", items: { type: "boolean" } } }), true],
    [object({ inner: { ...closed, additionalProperties: false } }), true],
    [object({ inner: closed }), false],
    [object({ text: { type: "string", maxLength: 5 } }), false],
    [object({ either: { anyOf: [{ const: 1 }, { type: "string" }] } }), false],
    [object({ anything: {} }), false],
    [object({ list: { type: "array" } }), false],
    [{ ...closed, additionalProperties: true }, false],
    [{ type: "object" }, false],
    [undefined, false],
    [closed, true, { get: { use: "up.read", set: { count: "${{ size(result) }}" } } }],
    [closed, false, { get: { use: "up.read", set: { text: "${{ result }}" } } }],
  ])("with the output %j are its own: %s", (output, isOwn, tools = undefined) => {
    const workflow = defineWorkflow(reader(output, tools));
    expect(keepsMarks(workflow, workflow.states.get("reading"))).toBe(isOwn);
  });

  it.each([
    [{ enum: ["a"] }, [], "success"],
    [{ type: "string" }, ["untrusted"], "refused"],
  ])("bind the minion, and with an answer of %j leave the run with %j", async (kind, marks, outcome) => {
    const box = sandbox();
    const steps = [
      { minion: "read" },
      { minion: "write", expect: { code: "requirement_failed" } },
      { minion: "submit", arguments: { kind: "a" }, expect: { marks } },
      { call: "write", expect: { outcome } },
    ];
    box.write("scenarios.yaml", stringify({ scenarios: [{ name: "Reads", steps }] }));
    const report = await box.json("test", box.write("workflow.yaml", stringify(reader(object({ kind })))));
    expect(report).toMatchObject({ passed: 1, failed: 0 });
  });
});
