import { expect, test } from "vitest";
import { eventsOf } from "../rules/support.js";
import { served } from "../support/in-process.js";
import { scripted } from "../support/scripted.js";

// These are the results that version 1.28 of Python's SDK gives.
const blocks = (value) =>
  [value ?? []]
    .flat()
    .map((one) => ({ type: "text", text: typeof one === "string" ? one : JSON.stringify(one, null, 2) }));
const untyped = (value) => ({ content: blocks(value) });
const typed = (value) => ({ content: blocks(value), structuredContent: { result: value } });
const plain = (value) => ({ content: blocks(value), structuredContent: value });
const BLOCKED = '{"blocked": true}';
const ORDERS = [{ id: 1 }, { id: 2, blocked: true }];

const CASES = [
  ["!has(order.blocked)", typed(BLOCKED), false],
  ["!has(order.blocked)", typed('{"id": 1}'), true],
  ["!has(order.blocked)", typed({ blocked: true }), false],
  ["!has(order.blocked)", typed("Error: no such order"), false],
  ["!has(order.blocked)", typed(ORDERS), false],
  ["!has(order.blocked)", untyped(ORDERS), false],
  ["!order.?blocked.orValue(false)", untyped(ORDERS), false],
  ["!order.?blocked.orValue(false)", typed(ORDERS), false],
  ["!has(order.blocked)", untyped({ result: BLOCKED }), false],
  ["!order.?blocked.orValue(false)", typed(BLOCKED), false],
  ["!('blocked' in order)", typed(BLOCKED), false],
  ["cel.bind(o, order, !has(o.blocked))", typed(BLOCKED), false],
  ["!has(order.blocked) && order.result != ''", typed(BLOCKED), false],
  ["!has(order.blocked)", typed(JSON.stringify({ result: BLOCKED })), false],
  ["!has(order.blocked)", plain({ result: ORDERS }), false],
  ["!('blocked' in order)", typed(ORDERS), false],
  ["!('blocked' in order)", untyped(ORDERS), false],
  ["!order.exists(key, key == 'blocked')", plain({ result: BLOCKED }), false],
  ["size(order) == 2", untyped(["ann", "bob"]), true],
  ["order != true", typed(true), false],
  ["order == '123'", typed("123"), true],
  ["order == null", typed(null), true],
  ["!('bob' in order)", typed(["ann", "bob"]), false],
  ["'bob' in order", untyped(["ann", "bob"]), true],
  ["!(5 in order)", untyped([4, 5]), false],
  ["size(order) == 2", typed(ORDERS), true],
  ["size(order) == 2", untyped(ORDERS), true],
  ["order.exists(o, has(o.blocked))", untyped(ORDERS), true],
  ["order.all(o, o.id == 1)", untyped([{ id: 1 }]), true],
  ["order.all(o, !has(o.blocked))", untyped([]), true],
  ["order.all(o, !has(o.blocked))", untyped({ error: "down" }), false],
  ["order.blocked", { content: [{ type: "resource", resource: { uri: "a:b", text: BLOCKED } }] }, true],
  // Rules that read the packaging itself.
  ["order.result.contains('blocked')", typed(BLOCKED), true],
  ["order.result[1].blocked", typed(ORDERS), true],
  ["order == {'result': 1}", typed(1), true],
  ["order.contains('blocked')", untyped(ORDERS), true],
  ["size(order) == 10", untyped(["Found:", "bob"]), true],
  ["!has(order.error)", plain({ result: "ok" }), true],
  ["!has(order.error)", plain({ result: [1] }), true],
];
const TOOLS = [{ name: "get", annotations: { readOnlyHint: true } }];
const get = (answer, more) => ({ use: "up.get", with: { answer }, ...more });

test("a look-up has the value that the tool meant, also in a replay, unless the file reads it as it came", async () => {
  const tools = CASES.map(([that, answer], index) => [
    `t${index}`,
    { look_up: { order: get(answer) }, require: [{ that, else: "No." }] },
  ]);
  const { connect, file, pawl } = scripted(TOOLS, { tools: Object.fromEntries(tools) });
  const agent = await connect(file);
  for (const [index, [that, answer, holds]] of CASES.entries()) {
    const { outcome } = await agent.call(`t${index}`);
    expect.soft(outcome, `${that} on ${JSON.stringify(answer)}`).toBe(holds ? "success" : "refused");
  }

  const { run } = await agent.call("pawl_status");
  const refused = CASES.filter(([, , holds]) => !holds).length;
  expect((await pawl("replay", file, "--run", run)).stdout).toContain(`${CASES.length} calls: ${refused} refused`);
});

test("so has a result: in failed_when, under each, and through variables", async () => {
  const unless = (that) => ({ require: [{ that: `!(${that})`, else: "Blocked." }] });
  const tools = {
    weigh: get(typed(BLOCKED), { failed_when: "has(result.blocked)" }),
    keep: get(typed(BLOCKED), { set: { first: "${{ result }}" } }),
    copy: { set: { all: "${{ vars.all + [{'order': vars.first}] }}" } },
    use_copy: unless("vars.all.exists(one, has(one.order.blocked))"),
    keep_wrapper: get(typed("text"), { set: { wrapper: "${{ result }}" } }),
    use_wrapper: unless("vars.wrapper.result != 'text'"),
    many: {
      look_up: { orders: get(typed(BLOCKED), { each: { in: [1] } }) },
      ...unless("orders.exists(one, has(one.result.blocked))"),
    },
  };
  const { connect, file } = scripted(TOOLS, { tools }, { vars: { first: {}, wrapper: {}, all: [] } });
  const agent = await connect(file);
  const answers = [];
  for (const name of Object.keys(tools)) answers.push(await agent.call(name));
  expect(answers.map(({ code }) => code ?? "ok").join(" ")).toBe(
    "tool_error ok ok requirement_failed ok ok requirement_failed",
  );
});

test("a refusal names the cure for a value of the wrong shape, or one that a variable holds wrapped", async () => {
  const cases = [
    ["!has(vars.text.blocked)", "return type"],
    ["!('bob' in vars.text)", "return type"],
    ["vars.text.all(name, name != 'bob')", "return type"],
    ["vars.wrapped[0].id == 1", "return type"],
    ["!has(vars.wrapped.blocked)", "sets it again"],
    ["!vars.wrapped.?blocked.orValue(false)", "sets it again"],
    ["!('blocked' in vars.wrapped)", "sets it again"],
  ];
  const tools = cases.map(([that], index) => [`t${index}`, { require: [{ that, else: "No." }] }]);
  const agent = await served({
    vars: { text: "bob", wrapped: { result: BLOCKED } },
    states: { here: { tools: Object.fromEntries(tools) } },
  });
  for (const [name] of tools) await agent.call(name);
  const refusals = (await eventsOf(agent)).filter(({ outcome }) => outcome === "refused");
  expect(refusals.map(({ cause }) => cause)).toEqual(cases.map(([, cure]) => expect.stringContaining(cure)));
});

test("check warns of a field that the output schema rules out", async () => {
  const closed = { type: "object", properties: { status: {} }, additionalProperties: false };
  const wrapping = (result) => ({ type: "object", properties: { result }, required: ["result"] });
  const cases = [
    [closed, "!has(order.blocked)", true],
    [closed, "has(order.status)", false],
    [{ ...closed, additionalProperties: true }, "!has(order.blocked)", false],
    [{ properties: { a: { $ref: "#/$defs/a" }, b: {} }, $defs: { a: closed } }, "!has(order.a.blocked)", true],
    [wrapping({ type: "array", items: closed }), "order.all(o, !has(o.blocked))", true],
    [wrapping({ type: "array" }), "!has(order.blocked)", true],
    [wrapping({ type: "array" }), "'blocked' in order", false],
    [wrapping({ type: "string" }), "!has(order.blocked)", false],
    [wrapping({ type: "string" }), "!has(order.result.blocked)", true],
  ];
  const tools = cases.map(([, that], index) => [
    `t${index}`,
    { look_up: { order: { use: `up.get${index}` } }, require: [{ that, else: "No." }] },
  ]);
  const listed = cases.map(([outputSchema], index) => ({ name: `get${index}`, outputSchema }));
  const { json, file } = scripted(listed, { tools: Object.fromEntries(tools) });
  const warnings = (await json("check", file)).filter(({ code }) => code === "unknown_field");
  expect(warnings.map(({ message }) => message).sort()).toEqual(
    cases.flatMap(([, , warns], index) =>
      warns ? `the output schema of get${index} has no field "blocked" here` : [],
    ),
  );
});
