import { expect, test } from "vitest";
import { served } from "../support/in-process.js";

const input = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
const workflow = {
  description: "A test of views.",
  vars: { hidden_variable: "hidden value" },
  states: {
    first: { instructions: "Do the first thing.", tools: { go: { description: "Goes on.", input, goto: "second" } } },
    second: {
      tools: {
        pay: { use: "local.write", with: { to: "${{ vars.hidden_variable }}" }, goto: "done" },
        never: { when: "vars.hidden_variable == ''" },
      },
    },
    done: { final: "success" },
  },
};
const FIXED = ["pawl_start", "pawl_status", "pawl_call"];

test.each([
  ["dynamic", "any", ["go", "pawl_status"]],
  ["hybrid", "any", ["go", "pawl_status", "pawl_call"]],
  ["fixed", "any", FIXED],
  ["auto", "cursor", ["go", "pawl_status", "pawl_call"]],
  ["auto", "claude-ai", FIXED],
  ["auto", "codex-mcp-client", FIXED],
])("the view %s shows the client %s %j", async (view, name, tools) => {
  const agent = await served(workflow, { view, client: { name } });
  expect(await agent.names()).toEqual(tools);
  expect(agent.client.getInstructions()).toMatch(/^A test of views\..*pawl_sta/s);
});

test("in the fixed view each chat has its own run, and learns its tools from results", async () => {
  const agent = await served(workflow, { view: "fixed" });
  const [one, other] = [await agent.call("pawl_start"), await agent.call("pawl_start")];
  expect(one.text).toContain(`Run: ${one.run}`);
  expect(one.text).toContain('- go: Goes on.\n  Arguments: {"properties":{"n":{"type":"number"}}');

  expect(await agent.call("pawl_call", { run: one.run, tool: "go", arguments: '{"n": 1}' })).toMatchObject({
    tools: ["pay"],
  });
  expect(await agent.call("pawl_call", { run: other.run, tool: "pay" })).toMatchObject({
    code: "not_offered",
    state: ["first"],
  });
  expect(await agent.call("pawl_call", { run: one.run, tool: "pay" })).toMatchObject({ status: "succeeded" });
  expect(await agent.names()).toEqual(FIXED);
  expect(agent.listChanges).toBe(0);
});

test("in the fixed view only the exact handle reaches a run, and refusals without one are recorded", async () => {
  const agent = await served(workflow, { view: "fixed" });
  const { run } = await agent.call("pawl_start");
  for (const handle of [undefined, run.slice(0, 12), 7]) {
    expect(await agent.call("pawl_call", { run: handle, tool: "go" })).toMatchObject({
      outcome: "refused",
      code: "unknown_run",
    });
  }
  expect(await agent.call("go", { n: 1 })).toMatchObject({ code: "not_offered" });
  expect((await agent.box.json("log", "--no-run")).map(({ code, rule }) => [code, rule])).toEqual([
    ...Array(3).fill(["unknown_run", "pawl.run"]),
    ["not_offered", "pawl.offer"],
  ]);
});

test("pawl_call refuses arguments that are not an object of JSON values", async () => {
  const agent = await served(workflow, { view: "hybrid" });
  for (const args of ["{n: 1}", "[1]", 5, '{"n": 1e999}', '{"n": 9007199254740993}']) {
    expect(await agent.call("pawl_call", { tool: "go", arguments: args })).toMatchObject({ code: "invalid_arguments" });
  }
});

test.each(["dynamic", "fixed"])(
  "a pinned run resumes in the view %s, and can be followed only once it is over",
  async (view) => {
    const call = (agent, tool, args) =>
      view === "fixed" ? agent.call("pawl_call", { tool, arguments: args }) : agent.call(tool, args);
    const first = await served(workflow, { view, run: "ticket" });
    const { run } = await call(first, "go", { n: 1 });
    await first.close();

    const second = await served(workflow, { view, run: "ticket", box: first.box });
    const { properties } = (await second.tools()).find(({ name }) => name === "pawl_status").inputSchema;
    expect(Object.keys(properties)).toEqual(view === "fixed" ? ["tool"] : []);
    expect(await second.call("pawl_start")).toMatchObject({ code: "not_offered", run, state: ["second"] });
    await call(second, "pay");
    const next = await second.call("pawl_start");
    expect(next).toMatchObject({ outcome: "success", state: ["first"] });
    expect(await first.box.json("show", "ticket")).toMatchObject({ id: next.run });
  },
);

test("a briefing shows no variable, guard, bound value, hidden tool or target", async () => {
  const agent = await served(workflow, { view: "hybrid" });
  const seen = JSON.stringify([
    await agent.call("go", { n: 1 }),
    await agent.status(),
    await agent.call("nope"),
    await agent.tools(),
  ]);
  expect(seen).toContain("pay");
  for (const word of ["hidden", "never", '"to"', "done"]) expect(seen).not.toContain(word);
});

test("a result that changes nothing has no briefing, and keeps its structure", async () => {
  const agent = await served({ allow: ["local.*"], states: { here: {} } });
  for (const tool of ["read", "write"]) {
    const { raw, tools } = await agent.call(tool, { n: 1 });
    expect(raw).toMatchObject({ content: [{ text: '{"n":1}' }], structuredContent: { n: 1 } });
    expect(tools).toBeUndefined();
  }
  expect(agent.listChanges).toBe(0);
});
