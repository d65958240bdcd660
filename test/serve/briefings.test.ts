import { afterAll, describe, expect, test } from "vitest";
import { callStateless, startDaemon } from "../daemon/rig.js";
import { served } from "../support/in-process.js";

const range = (length, make) => Array.from({ length }, (_, index) => make(index));
const field = { type: "string", description: "Says what goes here, at some length. ".repeat(4) };
const schemaOf = (prefix, count) => ({
  type: "object",
  properties: Object.fromEntries(range(count, (index) => [`${prefix}_field_${index}`, field])),
  required: [`${prefix}_field_0`],
});
const MANY = Object.fromEntries(
  range(120, (index) => [
    `manage_thing_${index}`,
    { description: `Manages thing ${index}. It has more to say.`, input: schemaOf(`t${index}`, 6) },
  ]),
);
const go = (to) => ({ description: `Goes to ${to}.`, input: schemaOf(to, 1), goto: to });
const workflowOf = (tools) => ({
  limits: { refusals_in_a_row: 100 },
  tools,
  states: {
    first: { instructions: "Do the first thing.", tools: { on: go("second") } },
    second: { instructions: "Do the second thing. ".repeat(300), tools: { back: go("first") } },
  },
});
const ON = { second_field_0: "" };
const BACK = { first_field_0: "" };
const schemasIn = ({ text }) => text.split("\n  Arguments: ").length - 1;

/** One chat of a client, which begins as the server's instructions tell it to. */
async function chatOf(call, view) {
  const start = await call(view === "fixed" ? "pawl_start" : "pawl_status", {});
  const handle = view === "fixed" ? { run: start.run } : {};
  return {
    start,
    call: (tool, args = {}) => call("pawl_call", { ...handle, tool, arguments: args }),
    status: (args) => call("pawl_status", { ...handle, ...args }),
  };
}

const daemon = await startDaemon(afterAll, { definition: workflowOf(MANY) });
async function stateless(name, args) {
  const { result } = await callStateless(daemon, name, args);
  return { ...result._meta.pawl, text: result.content.map(({ text }) => text).join("\n") };
}

describe("with 120 tools", () => {
  test.each(["hybrid", "fixed", "stateless"])("a %s client hears of each once, and of any on request", async (kind) => {
    const view = kind === "hybrid" ? kind : "fixed";
    const chat = await chatOf(kind === "stateless" ? stateless : (await served(workflowOf(MANY), { view })).call, view);
    for (const name of Object.keys(MANY)) expect(chat.start.text).toContain(`- ${name}: Manages thing`);
    expect(schemasIn(chat.start)).toBe(0);

    const refused = await chat.call("manage_thing_77");
    expect(refused.text).toMatch(/^The arguments do not fit manage_thing_77.*Do the first thing/s);
    expect(refused.text).toContain(JSON.stringify(MANY.manage_thing_77.input.properties));
    expect([schemasIn(refused), refused.tools.length]).toEqual([1, 121]);

    const moved = await chat.call("on", ON);
    expect(moved.text).toContain("- back: Goes to first.");
    expect(moved.text).toContain("the same as before, without on.");
    expect(moved.text).not.toContain("manage_thing");
    for (const { text } of [refused, await chat.call("on"), await chat.call("back"), await chat.call("x".repeat(9000))])
      expect(text.length).toBeLessThan(4000);

    const asked = await chat.status({ tool: "manage_thing_5" });
    expect(asked.text).toContain(JSON.stringify(MANY.manage_thing_5.input.properties));
    expect(schemasIn(asked)).toBe(1);
    expect((await chat.status({ tool: "on" })).text).toBe((await chat.status({ tool: "unknown" })).text);
    const { text } = await chat.status({});
    expect(text.match(/\bback\b|manage_thing_\d+/g)).toEqual(moved.tools);
    // Only this client has neither listed its tools nor been told them with a handle.
    expect(text.includes("Manages")).toBe(kind === "hybrid");
  });
});

test("a refusal is short whatever the schema and the cause, and keeps the argument at fault", async () => {
  const wide = schemaOf("wide", 2000);
  wide.properties.level = { enum: ["low", "high"] };
  const tools = {
    wide: { description: "Long. ".repeat(2000), input: wide },
    wordy: { input: schemaOf("wordy", 40) },
    strict: { require: [{ that: "false", else: "No. ".repeat(5000) }] },
  };
  const agent = await served(workflowOf(tools), { view: "hybrid" });
  const refusals = [await agent.call("wide", { level: 1 }), await agent.call("wordy"), await agent.call("strict")];
  for (const { text, outcome } of refusals) expect([outcome, text.length < 4000]).toEqual(["refused", true]);
  expect(refusals[0].text).toContain('level: {"enum":["low","high"]}');
  expect(refusals[1].text).toContain('"wordy_field_39":{"type":"string"}');
  expect((await agent.call("pawl_status", { tool: "wide" })).text).toContain(JSON.stringify(wide.properties));
});

test("a refusal is short in the dynamic view too", async () => {
  const strict = { require: [{ that: "false", else: "No. ".repeat(5000) }] };
  const many = Array.from({ length: 120 }, (_, n) => [`manage_a_thing_that_has_a_very_long_name_${n}`, {}]);
  const agent = await served(workflowOf({ strict, ...Object.fromEntries(many) }), { view: "dynamic" });
  for (const { text, outcome } of [await agent.call("strict"), await agent.call("unknown")]) {
    expect([outcome, text.length < 4000]).toEqual(["refused", true]);
    expect(text).toContain("pawl_status gives");
  }
});

test("chats that share a process are each told a small workflow's tools, once, and again when they ask", async () => {
  const agent = await served(workflowOf({}), { view: "fixed" });
  for (const chat of [await chatOf(agent.call, "fixed"), await chatOf(agent.call, "fixed")]) {
    expect(chat.start.text).toContain("second_field_0");
    expect((await chat.call("on", ON)).text).toContain("first_field_0");
    const again = await chat.call("back", BACK);
    expect(again.text).toContain("through pawl_call): on\n");
    expect([again, await chat.status({})].map(schemasIn)).toEqual([0, 1]);
  }
});

test("a hybrid client is told the tools that its list lacks", async () => {
  const agent = await served(workflowOf({ always: { input: schemaOf("always", 1) } }), { view: "hybrid" });
  await agent.tools();
  const { text } = await agent.call("on", ON);
  expect(text).toMatch(/first_field_0.*Also: always/s);
  expect(text).not.toContain("always_field_0");
});
