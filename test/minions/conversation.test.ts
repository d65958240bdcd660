import { describe, expect, test, vi } from "vitest";
import { call } from "../support/model-endpoint.js";
import { API_KEY, asking, crew, done, fannedOut } from "./rig.js";

const inTurn =
  (...answers) =>
  ({ turn }) =>
    answers[turn - 1] ?? answers.at(-1);
const look = { look: { use: "local.read" } };

describe.each([
  ["openai-compatible", "tiny", { authorization: `Bearer ${API_KEY}` }],
  ["openai", "gpt-5.6", { authorization: `Bearer ${API_KEY}` }],
  ["anthropic", "tiny", { "x-api-key": API_KEY }],
  ["anthropic", "claude-sonnet-4-5", { "x-api-key": API_KEY }],
])("%s, model %s", (provider, name, credentials) => {
  const model = { provider, model: name };

  test("a minion is sent its state's instructions, tools and named variables, and nothing else", async () => {
    const rig = await crew(
      {
        model,
        instructions: "ROOT_TEXT",
        tools: { root_tool: { use: "local.read" } },
        vars: { named: "NAMED_VALUE", unnamed: "UNNAMED_VALUE" },
        states: {
          first_state: asking({
            instructions: "OWN_TEXT",
            input: { required: ["named"] },
            tools: { look: { use: "local.read", with: { key: "BOUND_VALUE" }, show: "FIRST_FINDING" } },
            next: "second_state",
          }),
          second_state: asking({ instructions: "LATER_TEXT", tools: { later_tool: { use: "local.write" } } }),
        },
      },
      ({ tools, turn }) => (tools[0] === "look" && turn === 1 ? call("look") : { output: { answer: 7 } }),
    );
    expect((await rig.work()).status).toBe("succeeded");

    const [first, second, later] = rig.requests;
    expect(first).toMatchObject({ tools: ["look", "submit"], task: 'Input: {"named":"NAMED_VALUE"}' });
    expect(first.system).toContain("OWN_TEXT");
    expect(first.headers).toMatchObject(credentials);
    expect(second.last).toBe("FIRST_FINDING");
    expect(second.raw).not.toMatch(/ROOT_TEXT|root_tool|UNNAMED|BOUND|LATER|later_tool|_state|The goal/);
    expect(later).toMatchObject({ tools: ["later_tool", "submit"], turn: 1 });
    expect(later.raw).not.toMatch(/OWN_TEXT|NAMED_VALUE|FIRST_FINDING/);
  });

  test("each minion sees its own item alone, and the results keep the order of the items", async () => {
    const items = ["ITEM_1", "ITEM_2", "ITEM_3"];
    const rig = await crew({ model, states: { work: fannedOut(items) } }, ({ task }) => ({
      output: { answer: Number(/\d/.exec(task)) },
    }));
    const { run } = await rig.work();
    expect(rig.requests.map(({ raw }) => raw.match(/ITEM_\d/g).join()).sort()).toEqual(items);
    expect(run.vars.results).toEqual(
      items.map((item, at) => ({ item, outcome: "success", result: { answer: at + 1 } })),
    );
  });

  test("with no other tool it uses structured output, and invalid output is sent back with the reason", async () => {
    const script = inTurn({ text: "Seven, I think." }, { output: { answer: "seven" } }, { output: { answer: 7 } });
    const rig = await crew({ model, states: { work: asking() } }, script);
    expect((await rig.work()).run.vars.answer).toBe(7);
    expect(rig.requests[0]).toMatchObject({ tools: [], schema: { required: ["answer"] } });
    expect(rig.requests[1].last).toContain("one JSON object");
    expect(rig.requests[2].last).toMatch(/answer.*number.*Attempts left: 2/);
  });

  test("prose, silence, an invented tool and a cut-off answer each cost a turn, and nothing is done", async () => {
    const cutOff = { ...call("save"), isCutOff: true };
    const script = inTurn({ text: "I will." }, { text: "" }, call("constructor"), cutOff, call("save"));
    const states = { work: asking({ minion: { max_turns: 4 }, tools: { save: { use: "local.write" } } }) };
    const rig = await crew({ model, states }, script);
    expect((await rig.work()).run).toMatchObject({
      ended: "failed",
      error: { message: expect.stringContaining("max_turns (4)") },
    });
    expect(rig.requests.map(({ last }) => last).slice(1)).toEqual([
      expect.stringContaining("calling a tool"),
      expect.stringContaining("calling a tool"),
      '"constructor" is not on offer now.',
    ]);
    expect(rig.sent).toEqual([]);
  });

  test("without an api_key, no key or address is taken from the environment", async () => {
    for (const variable of ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"])
      vi.stubEnv(variable, "AMBIENT");
    const rig = await crew({ model: { ...model, api_key: undefined }, states: { work: asking() } }, () => ({
      output: { answer: 1 },
    }));
    await rig.work().finally(vi.unstubAllEnvs);
    expect(JSON.stringify(rig.requests[0].headers)).not.toContain("AMBIENT");
  });
});

test("arguments that are not JSON, or nest without end, are refused, and the minion goes on", async () => {
  const deep = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
  const script = inTurn(call("look", '{"path": '), call("look", deep), { output: { answer: 1 } });
  const rig = await crew({ states: { work: asking({ tools: look }) } }, script);
  expect((await rig.work()).status).toBe("succeeded");
  expect(rig.requests[1].last).toContain("must be a JSON object");
  expect(rig.requests[2].last).toContain("nested deeper");
  expect(rig.sent).toEqual([]);
});

test("structured output in a code block is taken", async () => {
  const rig = await crew({ states: { work: asking() } }, () => ({ text: '```json\n{"answer": 3}\n```' }));
  expect((await rig.work()).run.vars.answer).toBe(3);
});

test("max_attempts invalid outputs fail the state, and the error does not quote the minion", async () => {
  const states = { work: asking({ max_attempts: 2 }) };
  const rig = await crew({ states }, () => ({ output: { SMUGGLED: 1 } }));
  const { run } = await rig.work();
  expect(rig.requests).toHaveLength(2);
  expect(run.error.code).toBe("invalid_output");
  expect(run.error.message).not.toContain("SMUGGLED");
});

test.each([
  ["reports", 600, 2],
  ["does not report", null, 1],
])("max_tokens ends a minion whose server %s its usage", async (_, tokens, turns) => {
  const states = { work: asking({ minion: { max_tokens: 1000 }, instructions: "word ".repeat(900), tools: look }) };
  const rig = await crew({ states }, () => ({ ...call("look"), tokens }));
  expect((await rig.work()).run.error.message).toContain("max_tokens (1000)");
  expect(rig.requests.map(({ body }) => body.max_tokens)).toEqual([1000, 390].slice(0, turns));
});

test("no call is made after the one that ends the minion", async () => {
  const calls = [
    ["submit", { answer: 1 }],
    ["save", {}],
  ];
  const rig = await crew({ states: { work: asking({ tools: { save: { use: "local.write" } } }) } }, () => ({ calls }));
  expect((await rig.work()).status).toBe("succeeded");
  expect(rig.sent).toEqual([]);
});

test("with no output, a plain next waits until the minion has acted and said that it is done", async () => {
  const states = { work: { minion: {}, tools: { save: { use: "local.write" } }, next: "done" }, done };
  const rig = await crew({ states }, inTurn({ text: "Done." }, call("save"), call("save"), { text: "Done." }));
  expect((await rig.work()).status).toBe("succeeded");
  expect(rig.sent).toHaveLength(2);
});

test("a minion with nothing to call fails its state, and no model is asked", async () => {
  const states = { work: { minion: {}, tools: { leave: { when: "vars.answer > 0", goto: "done" } } } };
  const rig = await crew({ states }, () => call("leave"));
  expect((await rig.work()).run.error.message).toBe("The minion of work has nothing to call.");
  expect(rig.requests).toEqual([]);
});
