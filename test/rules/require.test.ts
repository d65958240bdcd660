import { describe, expect, it } from "vitest";
import { lintWorkflow } from "../../src/analysis/lint/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { served } from "../support/in-process.js";
import { eventsOf } from "./support.js";

const small = { name: "small", calls: "local.w*", require: [{ that: "args.amount <= 10", else: "Too much." }] };

describe("a rule's require", () => {
  it("holds for a tool that is allowed, renamed or bound, and for a step, but not for a look-up or a notification", async () => {
    const agent = await served({
      rules: [small, { name: "no_reads", effect: "read", require: [{ that: false, else: "No reads." }] }],
      notify: { use: "local.write", with: { amount: 99 } },
      states: {
        open: {
          allow: ["local.write", "local.read"],
          tools: {
            bound: { use: "local.write", with: { amount: 11 } },
            looked: { use: "local.write", look_up: { fact: { use: "local.read" } }, let: { amount: 50 } },
            own: { use: "local.write", require: [{ that: false, else: "Never." }] },
            go: { goto: "stepping" },
          },
        },
        stepping: { steps: [{ use: "local.write", with: { amount: 12 } }], on_error: "help" },
        help: { kind: "handoff" },
      },
    });
    for (const [tool, args, code] of [
      ["write", { amount: 10 }, undefined],
      ["write", { amount: 11 }, "requirement_failed"],
      ["write", {}, "requirement_failed"],
      ["write", { amount: 1, Amount: 500 }, "invalid_arguments"],
      ["bound", {}, "requirement_failed"],
      ["looked", { amount: 2 }, undefined],
      ["read", {}, "requirement_failed"],
      ["own", {}, "requirement_failed"],
      ["absent", {}, "not_offered"],
    ]) {
      expect([tool, (await agent.call(tool, args)).code]).toEqual([tool, code]);
    }
    await agent.call("go");
    await expect.poll(() => agent.sent.map(({ amount }) => amount)).toEqual([10, undefined, 2, 99]);
    const refusals = (await eventsOf(agent)).filter(({ outcome }) => outcome === "refused");
    expect(refusals.map(({ rule }) => rule)).toEqual([
      ...["small", "small", "pawl.input", "small", "no_reads"],
      ...["states.open.tools.own.require[0]", "pawl.offer", "small"],
    ]);
  });
});

describe("check", () => {
  const file = (rules) => ({
    pawl: 1,
    name: "test",
    rules,
    tools: { pay: { use: "local.write", effect: "write", look_up: { fact: { use: "local.read" } } } },
  });

  it.each([
    [{ calls: "*.*" }, []],
    [{ calls: "locl.write" }, ['the rule "small" picks nothing']],
    [{ calls: "local.read" }, ['the rule "small" picks nothing']],
    [{ except: "*.write" }, ['the rule "small" picks nothing']],
    [{ effect: "read" }, ['the rule "small" picks nothing']],
    [{ calls: ["local.write", "local.wirte"] }, ['local.wirte picks nothing for the rule "small"']],
  ])("of a rule with %j warns %j", (keys, messages) => {
    const findings = lintWorkflow(defineWorkflow(file([{ ...small, ...keys }])));
    expect(findings.filter(({ at }) => at[0] === "rules").map(({ message }) => message)).toEqual(messages);
  });

  it("takes the names that came with rules for plain text where a file has them as values", () => {
    const tools = { save: { use: "local.write", with: { folder: "marks", file: "marks.csv", owner: "caller" } } };
    expect(defineWorkflow({ pawl: 1, name: "test", tools }).marks).toEqual([]);
  });

  it.each([
    [[small, small], "two rules called"],
    [[{ ...small, name: "a.b" }], "can't be called"],
    [[{ ...small, calls: "*" }], "not of the form server.tool"],
    [[{ ...small, calls: "!local.read" }], "can't start with !"],
    [[{ ...small, require: [{ that: "result.ok", else: "No." }] }], "result has no value here"],
  ])("refuses the rules %j", (rules, message) => {
    expect(() => defineWorkflow(file(rules))).toThrow(message);
  });
});
