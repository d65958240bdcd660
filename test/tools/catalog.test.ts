import { writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { defineWorkflow } from "../../src/workflow/index.js";
import { mayNeedServer } from "../../src/workflow/needed-servers.js";
import { isRunning, rig, SECRET } from "./rig.js";

test("nothing starts until it is needed, and an unchanged catalog is the same object", async (context) => {
  const { open, mock, events } = rig(context);
  const toolbox = open({ a: mock(), b: mock() });
  await toolbox.call("a.echo");
  expect(events("start")).toHaveLength(1);
  const [first, second] = await Promise.all([toolbox.catalog(), toolbox.catalog()]);
  expect(second).toBe(first);
  expect(await toolbox.catalog()).toBe(first);
  expect([events("start").length, events("list").length]).toEqual([2, 2]);
  expect(first.get("b").tools.get("echo").annotations).toEqual({ readOnlyHint: true });
});

test("every page is read, a cursor loop ends, and an odd tool costs no other its place", async (context) => {
  const { open, mock } = rig(context);
  const toolbox = open({ up: mock("--tools", "50", "--page-size", "7", "--cursor-loop", "--odd-tools") });
  const { tools, fault } = await toolbox.listing("up");
  expect(fault).toBeUndefined();
  expect([...tools.keys()].filter((name) => name.startsWith("tool_"))).toHaveLength(50);
  expect(tools.get("odd")).toEqual({ name: "odd", inputSchema: { type: "object" } });
});

test("an upstream's own list_changed reaches the catalog, past a listener that throws", async (context) => {
  const { open, mock } = rig(context);
  const toolbox = open({ up: mock() });
  const [listener, stopped] = [vi.fn(), vi.fn()];
  toolbox.onCatalogChange(() => JSON.parse("{"));
  toolbox.onCatalogChange(listener);
  toolbox.onCatalogChange(stopped)();
  const before = await toolbox.catalog();
  await Promise.all(["one", "two"].map((name) => toolbox.call("up.add_tool", { name })));
  await expect.poll(() => toolbox.names("up")).toEqual(expect.arrayContaining(["one", "two"]));
  expect(listener.mock.lastCall[0]).toBe(await toolbox.catalog());
  expect(stopped).not.toHaveBeenCalled();
  expect(before.get("up").tools.has("one")).toBe(false);
});

test("a failed first listing is tried again at once, then with backoff", async (context) => {
  const { open, mock, clock, events } = rig(context);
  const toolbox = open({ up: mock("--fail-lists", "2") });
  expect((await toolbox.listing("up")).fault).toMatch(/"up" could not list its tools.*not ready/);
  const failed = await toolbox.catalog();
  expect(await toolbox.catalog()).toBe(failed);
  expect(events("list")).toHaveLength(2);
  clock.advance(500);
  expect(await toolbox.names("up")).toContain("echo");
  expect((await toolbox.listing("up")).fault).toBeUndefined();
});

test("a server that fails its first start is started again", async (context) => {
  const { open, mock, path } = rig(context);
  const toolbox = open({ up: mock("--fail-first-start", path("tried")) });
  expect((await toolbox.listing("up")).fault).toContain("exited with code 3");
  expect(await toolbox.names("up")).toContain("echo");
});

test("a server that won't start is named with its cause, and the others keep their tools", async (context) => {
  const { open, mock, path } = rig(context);
  writeFileSync(path("plain"), "");
  const toolbox = open({
    good: mock(),
    loud: mock("--fail-start", "--stderr", `${"chatter ".repeat(3000)}\u001b[31mBad key ${SECRET}`),
    missing: { ...mock(), command: "pawl-no-such-program" },
    joined: { ...mock(), command: "node server.js" },
    astray: { ...mock(), cwd: path("nowhere") },
    plain: { ...mock(), command: path("plain") },
  });
  const catalog = await toolbox.catalog();
  const fault = (name) => catalog.get(name).fault;
  expect(catalog.get("good").tools.has("echo")).toBe(true);
  expect(fault("loud")).toMatch(/^Server "loud" could not be started.*code 3.*chatter Bad key \[masked\]\nFailed/s);
  expect(fault("loud").length).toBeLessThan(1200);
  expect(fault("missing")).toMatch(/"pawl-no-such-program" was not found.*absolute path/);
  expect(fault("joined")).toContain('its arguments in "args"');
  expect(fault("astray")).toContain('does not exist. Correct "cwd"');
  expect(fault("plain")).toContain("can't be run");
  expect(await toolbox.call("missing.echo")).toMatchObject({ kind: "unsent", message: fault("missing") });
});

test("servers that hang get a fault, hold up no later listing, and may still arrive", async (context) => {
  const { open, mock, path, clock, events } = rig(context);
  const toolbox = open({ slow: mock("--start-after", path("go")), mute: mock("--hang-list") });
  const pending = toolbox.catalog();
  await expect.poll(() => [events("start").length, events("list").length]).toEqual([2, 1]);
  clock.advance(10_000);
  const catalog = await pending;
  expect(catalog.get("slow").fault).toContain('"slow" has not listed its tools after 10 s');
  expect(catalog.get("mute").fault).toContain('"mute" has not listed');
  expect(await toolbox.catalog()).toBe(catalog);

  const changed = new Promise((resolve) => toolbox.onCatalogChange(resolve));
  writeFileSync(path("go"), "");
  expect((await changed).get("slow").tools.has("echo")).toBe(true);

  clock.advance(110_000);
  await expect.poll(async () => (await toolbox.listing("mute")).fault).toContain("did not answer within 120 s");
  await toolbox.catalog();
  await expect.poll(() => events("list")).toHaveLength(3);
});

test("a server that never shakes hands is ended, and is not blamed for the way it exits then", async (context) => {
  const { open, mock, path, clock, events } = rig(context);
  const toolbox = open({ up: mock("--start-after", path("never")) });
  const answer = toolbox.send({ use: "up.echo", arguments: {}, timeoutMs: 600_000 });
  await expect.poll(() => events("start")).toHaveLength(1);
  clock.advance(120_000);
  expect((await answer).message).toBe('Server "up" could not be started. It did not answer within 120 s.');
  expect(isRunning(events("start")[0].pid)).toBe(false);
});

test("a caller waits out the start of a server that it needs, and of no other", async (context) => {
  const { open, mock, path, clock, events } = rig(context);
  const toolbox = open({ slow: mock("--start-after", path("go")), mute: mock("--hang-list") });
  const pending = toolbox.catalog((server) => server === "slow");
  await expect.poll(() => events("start")).toHaveLength(2);
  clock.advance(13_000);
  expect((await toolbox.listing("slow")).fault).toContain("may still be starting");
  writeFileSync(path("go"), "");
  expect((await pending).get("slow").tools.has("echo")).toBe(true);
});

test("a call needs the servers of its tool and its look-ups, and a glob's only as a last resort", () => {
  const workflow = defineWorkflow({
    pawl: 1,
    name: "test",
    servers: Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [name, { command: name }])),
    allow: ["a.*", "b.*"],
    tools: { pay: { use: "c.pay", look_up: { who: { use: "d.find" } } } },
    initial: "start",
    states: { start: { steps: [{ use: "e.prepare" }] } },
  });
  const catalog = new Map([["a", { tools: new Map([["echo", {}]]) }]]);
  const needs = (tool) => ["b", "c", "d", "e"].filter((server) => mayNeedServer(workflow, tool, server, catalog));
  expect(["pay", "echo", "other"].map(needs)).toEqual([["c", "d"], [], ["b"]]);
});
