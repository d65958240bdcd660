import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { Replayer, replayLines } from "../../src/analysis/replay/index.js";
import { containsMask } from "../../src/redact/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { sandbox } from "../support/sandbox.js";

const definition = {
  pawl: 1,
  name: "desk",
  servers: { "my-shop": { command: "never-started" }, git: { command: "never-started" } },
  vars: { sent: false },
  allow: ["git.git_*"],
  initial: "open",
  states: { open: {} },
  tools: {
    order: { use: "my-shop.get_order", effect: "read", set: { sent: `\${{ result.status == 'sent' }}` } },
    refund: { use: "my-shop.pay_back", require: [{ that: "vars.sent", else: "Not sent." }] },
  },
};
const desk = defineWorkflow(definition);

async function replay(text) {
  const warnings = [];
  const options = { name: "in", now: 0, warn: (warning) => warnings.push(warning) };
  const all = [];
  for await (const one of replayLines(new Replayer(desk, containsMask), Readable.from([Buffer.from(text)]), options)) {
    const { id, calls, leftOut, unknown } = one;
    all.push({
      id,
      calls,
      leftOut,
      unknown,
      refused: one.refused.map(({ call, code }) => `${call} ${code}`),
      all: one,
    });
  }
  return Object.assign(all, { warnings });
}

const lines = (values) => values.map((value) => JSON.stringify(value)).join("\n");
const text = (words) => ({ type: "text", text: words });
const SENT = '{"status":"sent"}';

/** Two parallel reads whose results come in the other order, and then a refund before and after the order is sent. */
const TURNS = [
  [
    { id: "a", name: "git_status", args: {}, result: SENT },
    { id: "b", name: "get_order", args: { id: 1 }, result: '{"status":"pending"}' },
  ],
  [{ id: "c", name: "pay_back", args: { id: 1 }, result: "Done." }],
  [{ id: "d", name: "get_order", args: { id: 1 }, result: SENT }],
  [{ id: "e", name: "pay_back", args: { id: 1 }, result: "Done." }],
];
const serverOf = (name) => (name.startsWith("git") ? "git" : "my-shop");
const turns = (ask, answer) => TURNS.flatMap((calls) => [ask(calls), answer(calls.toReversed())].flat());
const each = (write) => (calls) => calls.map(write);

const chatCall = ({ id, name, args }) => ({
  id,
  type: "function",
  function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
});
const asks = (calls) => ({ role: "assistant", content: null, tool_calls: calls.map(chatCall) });
const tells = ({ id, result }) => ({ role: "tool", tool_call_id: id, content: result });
const chat = turns(asks, each(tells));
const functionCall = ({ id, name, args }) => ({
  type: "function_call",
  call_id: id,
  name,
  arguments: JSON.stringify(args),
});
const responses = turns(
  (calls) => [{ type: "reasoning", summary: [] }, ...calls.map(functionCall)],
  each(({ id, result }) => ({ type: "function_call_output", call_id: id, output: result })),
);
const uses = (nameOf) => (calls) => ({
  role: "assistant",
  content: calls.map(({ id, name, args }) => ({ type: "tool_use", id, name: nameOf(name), input: args })),
});
const results = (calls) => ({
  role: "user",
  content: calls.map(({ id, result, isError }) => ({
    type: "tool_result",
    tool_use_id: id,
    content: [result].flat().map(text),
    is_error: isError,
  })),
});
const anthropic = turns(uses(String), results);

const claudeEvent = (message, more) => ({ type: message.role, sessionId: "s1", message, ...more });
const claudeCode = [
  { type: "summary", summary: "Refunds", leafUuid: "u" },
  { type: "queue-operation", sessionId: "s1" },
  claudeEvent(uses(String)([{ id: "own", name: "Bash", args: { command: "ls" } }])),
  ...turns(
    uses((name) => `mcp__${serverOf(name)}__${name}`),
    results,
  ).map((message) => claudeEvent(message)),
];
const mcpCall = ({ id, name, args, result }) => ({
  id,
  server: serverOf(name),
  tool: name,
  arguments: args,
  result: { content: [text(result)] },
});
const item = (payload) => ({ type: "response_item", payload });
const rollout = (events) => [
  { type: "session_meta", payload: { id: "s1" } },
  item({ type: "custom_tool_call", call_id: "own", name: "exec", namespace: "functions", input: "1" }),
  ...events,
];
const completed = (call) => ({
  type: "event_msg",
  payload: { type: "item_completed", item: { type: "McpToolCall", ...mcpCall(call) } },
});
const codexAsks = each((call) =>
  item({ ...functionCall(call), namespace: `mcp__${serverOf(call.name).replace("-", "_")}` }),
);
const codexShows = ({ id, result }) =>
  item({ type: "function_call_output", call_id: id, output: `Wall time: 0.0250 seconds\nOutput:\n${result}` });

const VERDICTS = { calls: 5, refused: ["2 requirement_failed"], unknown: [] };

describe.each(Object.entries({ chat, responses, anthropic }))("%s messages", (_, written) => {
  const messages = [{ role: "user", content: "Refund it." }, ...written];
  test.each([
    ["a conversation on each line", lines([{ messages }, { messages }]), 2],
    ["a bare list on each line", lines([messages, messages]), 2],
    ["a message on each line", lines(messages), 1],
    ["a pretty-printed list", JSON.stringify(messages, null, 2), 1],
    ["a pretty-printed list of conversations", JSON.stringify([{ messages }, messages], null, "\t"), 2],
    ["what jq prints", `${JSON.stringify({ messages, note: '"}]\\' }, null, 2)}\r\n`.repeat(2), 2],
    [
      "a request and its response",
      lines([{ request: { input: messages.slice(0, -2) }, response: { output: messages.slice(-2) } }]),
      1,
    ],
  ])("are read from %s", async (_, file, count) => {
    expect([...(await replay(file))]).toMatchObject(Array(count).fill(VERDICTS));
  });
});

test.each([
  ["Claude Code", claudeCode],
  ["Claude Code's stream", claudeCode.map(({ sessionId, ...event }) => ({ ...event, session_id: sessionId }))],
  ["Claude Code, with a new name for its events", claudeCode.slice(1).map((event) => ({ ...event, type: "turn" }))],
  ["Codex", rollout(turns(codexAsks, (calls) => calls.flatMap((call) => [completed(call), codexShows(call)])))],
  ["Codex, with only what the model saw", rollout(turns(codexAsks, each(codexShows)))],
  ["Codex, whose model calls from a script", rollout(TURNS.flat().map(completed))],
  [
    "codex exec",
    [
      { type: "thread.started", thread_id: "s1" },
      { type: "item.completed", item: { type: "command_execution", command: "ls" } },
      ...TURNS.flat().flatMap((call) =>
        ["item.started", "item.completed"].map((type) => ({ type, item: { type: "mcp_tool_call", ...mcpCall(call) } })),
      ),
    ],
  ],
])("a transcript of %s has its own tools counted and left out, and each session is an episode", async (_, events) => {
  const all = await replay(`${lines(events)}\n${lines(events).replaceAll('"s1"', '"s2"')}`);
  expect([...all]).toMatchObject(["s1", "s2"].map((id) => ({ id, leftOut: 1, ...VERDICTS })));
  expect(all.warnings).toEqual([]);
});

const oneByOne = (...calls) =>
  lines([calls.flatMap((call) => [asks([call]), ...("result" in call ? [tells(call)] : [])])]);
const refund = { id: "same", name: "refund", args: {} };
const order = (result) => ({ id: "same", name: "order", args: {}, result });

test.each([
  ...["refund", "pay_back", "mcp__desk__refund", "mcp__my_shop__pay_back", "mcp__any__refund", "mcp__desk.refund"],
  ...[
    "mcp_desk_refund",
    "mcp_old_shop_pay_back",
    "desk_refund",
    "my-shop_pay_back",
    "my-shop.pay_back",
    "functions.refund",
  ],
])("%s is the tool refund", async (name) => {
  const [{ all }] = await replay(oneByOne({ ...refund, name }));
  expect(all.refused).toMatchObject([{ tool: "refund", code: "requirement_failed" }]);
});

test.each([
  ["a name that only ends like a tool's", [{ ...refund, name: "cancel_refund" }], ["0 not_offered"]],
  [
    "a server's name in its tool's own",
    [
      { ...refund, name: "mcp_git_git_log" },
      { ...refund, name: "git_log" },
    ],
    [],
  ],
  ["arguments that are cut off", [order(SENT), { ...refund, args: '{"id": ' }], ["1 invalid_arguments"]],
  ["empty arguments", [order(SENT), { ...refund, args: "" }], []],
  ["an id used again after a missing result", [{ ...refund, name: "git_log" }, order(SENT), refund], []],
  ["an MCP result as text", [order(JSON.stringify({ content: [text(SENT)] })), refund], []],
  [
    "an MCP error as text",
    [order(JSON.stringify({ content: [text(SENT)], isError: true })), refund],
    ["1 requirement_failed"],
  ],
  ["a briefing joined to the result", [order(`${SENT}\nState: open\n\nTools on offer: order`), refund], []],
])("a log with %s", async (_, calls, refused) => {
  expect((await replay(oneByOne(...calls)))[0]).toMatchObject({ calls: calls.length, refused, unknown: [] });
});

test("what rests on a result that is missing or cut short is unknown", async () => {
  for (const read of [{ ...refund, name: "order" }, order("<persisted-output>\nOutput too large")])
    expect((await replay(oneByOne(read, refund)))[0]).toMatchObject({ refused: [], unknown: [1] });
});

test("a transcript made behind the gate has an episode for each run, and its refusals are not new", async () => {
  const briefing = "Run: abc\nState: open\n\nTools on offer: order, refund";
  const call = (tool, args, result, isError) => ({
    name: "pawl_call",
    args: { run: "abc", tool, arguments: args },
    result,
    isError,
  });
  const start = { name: "pawl_start", args: {}, result: briefing };
  const calls = [start, call("order", '{"id": 1}', [SENT, briefing]), call("refund", {}, "Done.")];
  calls.push(
    { name: "pawl_status", args: {}, result: briefing },
    start,
    call("refund", {}, `Not sent.\n${briefing}`, true),
  );
  const messages = calls.flatMap((one, id) =>
    [uses((name) => `mcp__desk__${name}`), results].map((write) => write([{ id, ...one }])),
  );
  const [first, second] = await replay(lines(messages.map((message) => claudeEvent(message))));
  expect(first).toMatchObject({ id: "s1", calls: 2, refused: [], unknown: [] });
  expect(second).toMatchObject({ id: "s1#2", calls: 1, all: { refused: [{ tool: "refund", isNew: false }] } });
});

test("a line with calls is ours, whatever else it holds, and its names are taken as they are", async () => {
  const line = { type: "user", sessionId: "s1", role: "user", messages: chat, calls: [{ tool: "pay_back" }] };
  expect([...(await replay(lines([line])))]).toMatchObject([{ calls: 1, refused: ["0 not_offered"] }]);
});

test.each([
  [{ contents: [{ role: "model", parts: [] }] }, 'the episode needs the key "calls"'],
  [
    {
      messages: [
        { role: "user", content: "" },
        { type: "ai", tool_calls: [] },
      ],
    },
    "in message 1: it is no message",
  ],
  [
    [{ role: "assistant", content: [{ type: "tool-call", toolName: "refund" }] }],
    "in message 0: it has a tool call in another",
  ],
  [{ role: "assistant", tool_calls: [{ name: "refund", args: {} }] }, "a tool call has no name"],
  [[{ messages: [] }, 7], "in [1]: the episode must be a mapping"],
])("%j fits no shape, and is named", async (bad, why) => {
  await expect(replay(lines([chat, bad]))).rejects.toThrow(`in, line 2: ${why}`);
});

test("events that are not known are named in a warning", async () => {
  const all = await replay(lines([...claudeCode, { type: "novelty" }]));
  expect(all).toHaveLength(1);
  expect(all.warnings).toEqual([expect.stringContaining(`in, line ${claudeCode.length + 1}: it is no known event`)]);
  const foreign = await replay(lines([{ type: "tool_call", session_id: "s", name: "refund" }]));
  expect([foreign.length, foreign.warnings]).toEqual([0, [expect.stringContaining("in, line 1: the events")]]);
});

test("a sub-agent's calls join its session's in the order of time, once, and an example shows no secret", async () => {
  const { write, json } = sandbox();
  const at = (second, call) =>
    [uses((name) => `mcp__desk__${name}`), results].map((form) =>
      claudeEvent(form([{ id: second, ...call }]), { timestamp: `2030-01-01T00:00:0${second}Z` }),
    );
  const pay = { name: "refund", args: { password: "open-sesame" }, result: "Done." };
  const session = write("s1.jsonl", lines([...at(1, pay), ...at(3, pay)]));
  const agent = write("s1/subagents/agent-1.jsonl", lines(at(2, { name: "order", args: {}, result: SENT })));
  const { episodes, summary } = await json("replay", write("desk.json", JSON.stringify(definition)), agent, session);
  expect(episodes).toMatchObject([{ id: "s1", refused: [{ call: 0 }] }]);
  expect(summary.calls).toBe(3);
  expect(summary.rules[0].examples[0].arguments.password).toContain("[redacted:");
});

test("a long report is one JSON value, with every episode in order", async () => {
  const { write, pawl } = sandbox();
  const ids = Array.from({ length: 2001 }, (_, index) => `é${index}`);
  const input = lines(ids.map((id) => ({ id, calls: [] })));
  const { stdout } = await pawl("replay", write("desk.json", JSON.stringify(definition)), "-", "--json", { input });
  expect(JSON.parse(stdout).episodes.map(({ id }) => id)).toEqual(ids);
});
