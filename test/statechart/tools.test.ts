import { expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { served } from "../support/in-process.js";
import { storedEvents } from "../support/library.js";

const withTools = (tools, more = {}) => ({
  ...more,
  states: { here: { tools }, there: { instructions: "There." }, broken: {} },
});
const numberInput = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };

test("a tool is absent while its when is false, and when it can't be evaluated", async () => {
  const agent = await served(
    withTools(
      {
        open: { set: { on: true } },
        guarded: { use: "local.write", when: "vars.on" },
        odd: { use: "local.write", when: "vars.any.missing" },
      },
      { vars: { on: false, any: null } },
    ),
  );
  expect(await agent.names()).toEqual(["open", "pawl_status"]);
  expect(await agent.call("open")).toMatchObject({ tools: ["open", "guarded"] });
  expect(agent.listChanges).toBe(1);
  expect(await agent.call("odd")).toMatchObject({ code: "not_offered" });
  expect(agent.sent).toEqual([]);
});

test("the first false requirement refuses with its own words, and one that can't be evaluated refuses too", async () => {
  const require = [
    { that: "args.n > 0", else: "Give more than nothing." },
    { that: "double_n <= 10", else: "${{ double_n }} is too much." },
    { that: "args.n != 3 || args.note.size() > 0", else: "Three needs a note." },
  ];
  const agent = await served(
    withTools({ pay: { use: "local.write", let: { double_n: "${{ args.n * 2 }}" }, require } }),
  );
  expect(await agent.call("pay", { n: -7 })).toMatchObject({
    code: "requirement_failed",
    text: expect.stringContaining("Give more"),
  });
  expect((await agent.call("pay", { n: 6 })).text).toContain("12 is too much.");
  expect(await agent.call("pay", { n: 3 })).toMatchObject({ code: "requirement_failed" });
  expect(await agent.call("pay", { n: 5 })).toMatchObject({ outcome: "success" });
  expect(agent.sent).toEqual([{ tool: "write", n: 5 }]);
});

test("arguments are closed, and a refusal says what would fit", async () => {
  const agent = await served(withTools({ pay: { use: "local.write", input: numberInput }, none: {} }));
  expect((await agent.call("pay", {})).text).toMatch(/do not fit pay.*\bn\b/);
  expect((await agent.call("pay", { n: "1" })).text).toContain("n must be a number");
  expect((await agent.call("pay", { n: 1, extra: 1 })).text).toContain('no argument "extra"; it takes n');
  expect(await agent.call("none", { any: 1 })).toMatchObject({ code: "invalid_arguments" });
  expect(agent.sent).toEqual([]);
});

test("an open schema takes any name but a bound one, however that is spelt", async () => {
  const agent = await served(withTools({ pay: { use: "local.write", with: { sum: 5 } } }));
  for (const name of ["sum", "SUM", "ſum"])
    expect(await agent.call("pay", { [name]: 9 })).toMatchObject({ code: "invalid_arguments" });
  await agent.call("pay", { note: "${{ vars }}" });
  expect(agent.sent).toEqual([{ tool: "write", sum: 5, note: "${{ vars }}" }]);
});

test("max_calls counts what was sent, and then the tool is absent", async () => {
  const agent = await served(
    withTools({ pay: { use: "local.write", max_calls: 2, require: [{ that: "!has(args.no)", else: "No." }] } }),
  );
  await agent.call("pay", { no: true });
  await agent.call("pay", { fail: true });
  expect(await agent.call("pay")).toMatchObject({ outcome: "success", tools: [] });
  expect(await agent.call("pay")).toMatchObject({ code: "not_offered" });
  expect(agent.sent).toHaveLength(2);
});

test("set computes every value from the old variables, and goto sees the new ones", async () => {
  const swap = {
    set: { a: "${{ vars.b }}", b: "${{ vars.a }}" },
    goto: [{ when: "vars.a == 2 && vars.b == 1", goto: "there" }],
  };
  const agent = await served(withTools({ swap }, { vars: { a: 1, b: 2 } }));
  expect(await agent.call("swap")).toMatchObject({ state: ["there"], text: expect.stringContaining("There.") });
});

test("a failure changes nothing without on_failure, and failed_when makes one of ordinary text", async () => {
  const agent = await served(
    withTools({
      plain: { use: "local.write", goto: "there" },
      handled: {
        use: "local.write",
        failed_when: "result.says == 'Error'",
        goto: "there",
        on_failure: { goto: "broken" },
      },
    }),
  );
  expect(await agent.call("plain", { fail: true })).toMatchObject({
    code: "tool_error",
    state: ["here"],
    text: "It failed.",
  });
  expect(await agent.call("handled", { says: "Error" })).toMatchObject({
    outcome: "failure",
    code: "tool_error",
    state: ["broken"],
  });
});

test("show takes the result's place, wholly", async () => {
  const agent = await served(
    withTools({ peek: { use: "local.read", with: { hidden: "private" }, show: "It has ${{ size(result) }} key." } }),
  );
  const { raw } = await agent.call("peek");
  expect(raw.content).toEqual([{ type: "text", text: "It has 1 key." }]);
  expect(JSON.stringify(raw)).not.toContain("private");
});

test.each([
  ["output", { output: numberInput }, "invalid_output"],
  ["set", { set: { n: "${{ result.missing }}" } }, "state_failed"],
  ["a variable's type", { set: { n: "${{ result }}" } }, "state_failed"],
  ["show", { show: "${{ result.missing }}" }, "state_failed"],
])("a read that fails at %s is a state failure", async (_, rules, code) => {
  const agent = await served(
    withTools({ get: { use: "local.read", ...rules } }, { vars: { n: 0 }, on_error: "broken" }),
  );
  expect(await agent.call("get")).toMatchObject({ outcome: "failure", code, state: ["broken"] });
});

test("a glob never takes in a tool that is guarded anywhere in the file", async () => {
  const agent = await served({
    allow: ["local.*"],
    states: { here: {}, later: { tools: { pay: { use: "local.write" } } } },
  });
  expect(await agent.names()).toEqual(["read", "pawl_status"]);
  expect(await agent.call("write")).toMatchObject({ code: "not_offered" });
});

test("an inner state wins a name even while its tool is hidden", async () => {
  const inner = { tools: { pay: { use: "local.write", when: "vars.on" } } };
  const agent = await served({
    vars: { on: false },
    tools: { pay: { use: "local.write" }, help: {} },
    states: { inner },
  });
  expect(await agent.names()).toEqual(["help", "pawl_status"]);
  expect(await agent.call("pay")).toMatchObject({ code: "not_offered" });
});

test("a rule rests on what a look-up finds, which the model never sees", async () => {
  const pay = {
    use: "local.write",
    look_up: {
      account: { use: "local.read", with: { limit: 50, fail: "${{ has(args.down) }}", marker: "unseen" } },
      parts: { use: "local.read", each: { in: "${{ [account.limit, 1] }}" }, with: { n: "${{ item }}" } },
    },
    require: [{ that: "args.n <= sum(parts.map(part, part.result.n))", else: "Over the limit." }],
  };
  const agent = await served(withTools({ pay }));
  const results = [
    await agent.call("pay", { n: 52 }),
    await agent.call("pay", { n: 1, down: true }),
    await agent.call("pay", { n: 51 }),
  ];
  expect(results.map(({ code }) => code)).toEqual(["requirement_failed", "requirement_failed", undefined]);
  expect(JSON.stringify(results)).not.toContain("unseen");
  expect(agent.sent.filter(({ tool }) => tool === "write")).toEqual([{ tool: "write", n: 51 }]);
});

test("a look-up whose arguments read now is sent once, though time passes while it is out", async () => {
  const clock = manualClock();
  const recent = { use: "local.read", with: { until: "${{ args.at }}", asked: "${{ now }}", hold: "look" } };
  const require = [{ that: "now > timestamp(recent.asked)", else: "Judged on an old clock." }];
  const pay = { use: "local.write", with: { at: "${{ now }}" }, look_up: { recent }, require };
  const agent = await served(withTools({ pay }), { clock });
  const paying = agent.call("pay");
  await expect.poll(() => agent.sent).toHaveLength(1);
  clock.advance(1000);
  agent.release("look");
  expect(await paying).toMatchObject({ outcome: "success" });
  expect(agent.sent).toMatchObject([{ tool: "read" }, { tool: "write", at: agent.sent[0].until }]);
});

test("a long message is never cut within a secret, which would hide it from redaction", async () => {
  const key = ["a1B2", "c3D4"].join("").repeat(6);
  const models = { unused: { provider: "anthropic", model: "any", api_key: key } };
  const steps = [{ use: "local.read", with: { text: `${"word ".repeat(392)}${key}` }, failed_when: "true" }];
  const agent = await served({ models, on_error: "broken", states: { here: { steps }, broken: {} } });
  const { run } = await agent.call(`${"x ".repeat(85)}${key}`);
  const recorded = JSON.stringify(await storedEvents(agent.box, run));
  expect(recorded).not.toContain("a1B2");
  expect(recorded).toContain("word …");
});

test("a look-up can't be a way to write", async () => {
  const agent = await served(withTools({ get: { use: "local.read", look_up: { x: { use: "local.write" } } } }));
  expect(await agent.call("get")).toMatchObject({ code: "requirement_failed" });
  expect(agent.sent).toEqual([]);
});

test("plain reads run beside a write, and a second write waits for its turn", async () => {
  const agent = await served({ allow: ["local.*"], states: { here: {} } });
  const writes = [agent.call("write", { hold: "first" }), agent.call("write", { second: true })];
  await expect.poll(() => agent.sent).toHaveLength(1);
  expect(await agent.call("read")).toMatchObject({ outcome: "success" });
  expect((await agent.status()).text).toContain("write, which is still running");
  expect(agent.sent.map(({ tool }) => tool)).toEqual(["write", "read"]);
  agent.release("first");
  expect(await Promise.all(writes)).toMatchObject([{ outcome: "success" }, { outcome: "success" }]);
});

test("a let serves in when too, and the offer follows the clock through it", async () => {
  const clock = manualClock();
  const late = { let: { hour: "${{ now.getHours() }}" }, when: "hour >= 1", description: "At ${{ hour }}." };
  const steps = [{ use: "local.read", let: { due: "${{ goal == '' }}" }, when: "due" }];
  const agent = await served({ states: { here: { steps, tools: { late } } } }, { clock });
  expect(await agent.status()).toMatchObject({ tools: [] });
  expect(agent.sent).toEqual([{ tool: "read" }]);
  const told = agent.listChanges;
  clock.advance(3_600_000);
  await expect.poll(() => agent.listChanges).toBeGreaterThan(told);
  expect(await agent.tools()).toContainEqual(expect.objectContaining({ name: "late", description: "At 1." }));
});

test.each([
  ["of the wrong type", "${{ args.n }}", []],
  ["that an invariant can't judge", "text", [{ that: "vars.secret == '' || vars.secret.x", else: "No." }]],
])("a set %s fails the state, and the model learns no variable's name", async (_, secret, invariants) => {
  const tools = { go: { input: numberInput, set: { secret } } };
  const agent = await served(withTools(tools, { vars: { secret: "" }, invariants, on_error: "broken" }));
  const result = await agent.call("go", { n: 1 });
  expect(result).toMatchObject({ code: "state_failed", state: ["broken"] });
  expect(result.text).not.toMatch(/secret|invariant/);
});

test("a step that waits for approval is not named to the model", async () => {
  const agent = await served({ states: { here: { steps: [{ use: "local.write", approval: { by: "operator" } }] } } });
  const { text } = await agent.status();
  expect(text).toContain("A person must decide");
  expect(text).not.toContain("write");
});

test("a pinned client that has only listed is told when another process starts its run and moves it", async () => {
  const definition = withTools({ go: { goto: "there" } });
  const watcher = await served(definition, { run: "job" });
  expect(await watcher.names()).toContain("go");
  const other = await served(definition, { run: "job", box: watcher.box });
  await other.call("go");
  await expect.poll(() => watcher.listChanges).toBeGreaterThan(0);
  expect(await watcher.names()).toEqual(["pawl_status"]);
});

test("a read is not tried again once its tool has left the offer", async () => {
  const clock = manualClock();
  const get = { use: "local.read", timeout: "1s", retry: 3 };
  const limits = { answer_within: "30d" };
  const agent = await served(withTools({ get, leave: { goto: "there" } }, { limits }), { clock });
  const getting = agent.call("get", { hold: "never" });
  await expect.poll(() => agent.sent).toHaveLength(1);
  await agent.call("leave");
  // The pause before a retry begins at a moment that the test can't see, so time runs until the answer comes.
  const ticking = setInterval(() => clock.advance(500), 5);
  expect(await getting.finally(() => clearInterval(ticking))).toMatchObject({ code: "timeout" });
  expect(agent.sent).toHaveLength(1);
});
