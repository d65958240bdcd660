import { describe, expect, test } from "vitest";
import { call } from "../support/model-endpoint.js";
import { asking, crew, fannedOut } from "./rig.js";

const look = { look: { use: "local.read" } };
const lookThenAnswer = ({ turn }) => (turn === 1 ? call("look") : { output: { answer: 1 } });
const capsOf = ({ body }) => Object.fromEntries(Object.entries(body).filter(([key]) => key.startsWith("max_")));

test.for([
  ["qwen3", 5000, "chat/completions", { max_tokens: 5000 }, 0],
  ["gpt-oss:20b", 5000, "chat/completions", { max_tokens: 5000 }, 0],
  ["o3", 5000, "chat/completions", { max_completion_tokens: 5000 }, 0],
  ["reasoning-deployment", 5000, "chat/completions", { max_completion_tokens: 5000 }, 1],
  ["gpt-5.6", 5000, "responses", { max_output_tokens: 5000 }, 1],
  ["gpt-5-pro", 5000, "responses", { max_output_tokens: 5000 }, 1],
])(
  "openai-compatible asks %s as it wants to be asked, and learns that once",
  async ([name, budget, path, caps, refusals]) => {
    const work = fannedOut([1, 2], { tools: look });
    Object.assign(work.minion, { max_tokens: budget }).each.concurrency = 1;
    const rig = await crew({ model: { model: name }, states: { work } }, lookThenAnswer);
    expect((await rig.work()).run.vars.results).toMatchObject([{ outcome: "success" }, { outcome: "success" }]);
    expect([rig.requests[0].path, capsOf(rig.requests[0])]).toEqual([`/v1/${path}`, caps]);
    expect(rig.refused).toHaveLength(refusals);
  },
);

test.for([
  ["openai-compatible", "gpt-4-turbo", 10_000, {}],
  ["anthropic", "claude-3-5-haiku-latest", 10_000, { max_tokens: 4096 }],
  ["openai", "gpt-5.6", 5, { max_output_tokens: 16 }],
])("%s is sent no cap that %s would refuse", async ([provider, name, budget, caps]) => {
  const states = { work: asking({ minion: { max_tokens: budget } }) };
  const rig = await crew({ model: { provider, model: name }, states }, () => ({ output: { answer: 1 } }));
  await rig.work();
  expect(rig.requests.map(capsOf)).toEqual([caps]);
});

test("OpenAI stores nothing, is given its reasoning back, and leaves optional arguments optional", async () => {
  const model = { provider: "openai", model: "gpt-5.6" };
  const rig = await crew({ model, states: { work: asking({ tools: look }) } }, lookThenAnswer);
  expect((await rig.work()).status).toBe("succeeded");
  expect(rig.requests[1].body).toMatchObject({ store: false, tools: [{ strict: false }, { strict: false }] });
  expect(rig.requests[1].body.input).toContainEqual(expect.objectContaining({ encrypted_content: "sealed_1" }));
});

const only = (name, type) => ({ properties: { [name]: { type } }, required: [name] });
const DRAFT_7 = "http://json-schema.org/draft-07/schema#";

/** Each with a value that fits it, and one that does not. */
const SCHEMAS = {
  one_of: [{ oneOf: [only("id", "number"), only("name", "string")] }, { id: 1 }, { id: 1, name: "a" }],
  any_of: [{ anyOf: [only("id", "number"), only("name", "string")] }, { name: "a" }, {}],
  all_of: [{ allOf: [only("id", "number"), only("name", "string")] }, { id: 1, name: "a" }, { id: 1 }],
  negated: [{ ...only("id", "number"), not: { properties: { id: { const: 0 } } } }, { id: 1 }, { id: 0 }],
  open: [{ type: "object", minProperties: 1 }, { any: 1 }, {}],
  untyped: [{ properties: { value: {}, list: { type: "array" } }, required: ["value"] }, { value: [1] }, {}],
  tuple: [
    { $schema: DRAFT_7, properties: { at: { type: "array", items: [{ type: "number" }] } } },
    { at: [1] },
    { at: ["a"] },
  ],
  odd_key: [only("filter[id]", "number"), { "filter[id]": 1 }, { "filter[id]": "a" }],
};

describe.each([
  ["openai-compatible", "gpt-4.1"],
  ["openai", "gpt-5.6"],
  ["anthropic", "claude-sonnet-4-0"],
  ["anthropic", "claude-opus-5-5"],
])("%s, model %s", (provider, name) => {
  const model = { provider, model: name };
  const cases = Object.entries(SCHEMAS);

  test("takes every tool's schema, and the gate still holds calls to the original", async () => {
    const tools = Object.fromEntries(cases.map(([tool, [input]]) => [tool, { use: "local.read", input }]));
    const calls = cases.flatMap(([tool, [, fit, misfit]]) => [misfit, fit].map((args) => [tool, args]));
    const rig = await crew({ model, states: { work: asking({ tools }) } }, ({ turn }) =>
      turn === 1 ? { calls } : { output: { answer: 1 } },
    );
    await rig.work();
    expect(rig.refused).toEqual([]);
    expect(rig.sent).toEqual(cases.map(([, [, fit]]) => ({ tool: "read", ...fit })));
    expect(rig.requests[0].raw).toContain("filter[id]");
  });

  test("takes every output's schema, and the gate still holds the output to the original", async () => {
    const states = cases.map(([state, [output]], index) => [
      state,
      {
        minion: {},
        instructions: state,
        output,
        set: { results: "${{ vars.results + [result] }}" },
        next: cases[index + 1]?.[0] ?? "done",
      },
    ]);
    const script = ({ system, turn }) => ({ output: SCHEMAS[system.split("\n")[0]][turn === 1 ? 2 : 1] });
    const rig = await crew({ model, states: Object.fromEntries(states) }, script);
    const { run } = await rig.work();
    expect(rig.refused).toEqual([]);
    expect(run.vars.results).toEqual(cases.map(([, [, fit]]) => fit));
  });

  test("takes odd names of tools, real or made up, blank text, and half of a character", async () => {
    const work = asking({ allow: ["local.files*"], tools: { cut: { show: "\ud83d and \\ud83d" } } });
    const script = ({ turn, tools }) =>
      turn > 1
        ? { output: { answer: 1 } }
        : {
            text: "\n\n",
            calls: [tools.find((tool) => tool.startsWith("files")), "no such tool", "cut"].map((tool) => [tool, {}]),
          };
    const rig = await crew({ model, states: { work } }, script);
    await rig.work();
    expect(rig.refused).toEqual([]);
    expect(await rig.events("call")).toContainEqual(
      expect.objectContaining({ use: "local.files.read", outcome: "success" }),
    );
    expect(rig.requests[1].last).toContain("\uFFFD and \\ud83d");
  });
});
