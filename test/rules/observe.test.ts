import { describe, expect, it } from "vitest";
import { lintWorkflow } from "../../src/analysis/lint/index.js";
import { prove } from "../../src/analysis/prove/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { served } from "../support/in-process.js";
import { eventsOf } from "./support.js";

const small = { that: "args.amount <= 10", else: "Too much." };
const observed = { ...small, observe: true };
const open = { open: { allow: ["local.write", "local.read"] } };
const observationsOf = async (agent) =>
  (await eventsOf(agent))
    .filter(({ type }) => type === "call")
    .map((call) => (call.observed ?? []).map(({ rule, code }) => `${rule} ${code}`));

describe("a rule that is observed", () => {
  it("records what it would have done, and the model sees what it would see without the rule", async () => {
    const rules = [
      { name: "small", calls: "local.write", require: [small] },
      { name: "ask", calls: "local.write", approval: { when: "args.amount > 100" } },
      { name: "taint", calls: "local.read", mark: "untrusted" },
      { name: "twice", calls: "local.write", quota: { max: 2 } },
    ].map((rule) => ({ ...rule, observe: true }));
    const [watched, plain] = [await served({ rules, states: open }), await served({ states: open })];
    expect(await watched.client.listTools()).toEqual(await plain.client.listTools());
    const seen = async (agent, tool, args) => ({ ...(await agent.call(tool, args)), run: "", raw: undefined });
    for (const [tool, args] of [
      ["read", {}],
      ["write", { amount: 1, Amount: 2 }],
      ["write", { amount: 11 }],
      ["write", { amount: 101 }],
      ["write", {}],
    ]) {
      expect(await seen(watched, tool, args)).toEqual(await seen(plain, tool, args));
    }
    expect(watched.sent).toHaveLength(5);
    expect(await observationsOf(watched)).toEqual([
      [],
      [],
      ["small requirement_failed"],
      ["small requirement_failed", "ask approval_pending", "twice quota_exceeded"],
      ["small requirement_failed", "ask requirement_failed", "twice quota_exceeded"],
    ]);
    const typesOf = async (agent) => (await eventsOf(agent)).map(({ type }) => type);
    expect(await typesOf(watched)).toEqual(await typesOf(plain));
  });
});

describe("an entry of require that is observed", () => {
  it("is passed over on a tool, a step and a rule, while the other entries hold", async () => {
    const positive = { that: "args.amount > 0", else: "Too little." };
    const agent = await served({
      rules: [{ name: "mixed", calls: "local.read", require: [observed, positive] }],
      states: {
        open: {
          allow: ["local.read"],
          tools: { pay: { use: "local.write", require: [observed, positive] }, go: { goto: "stepping" } },
        },
        stepping: {
          steps: [
            {
              use: "local.write",
              each: { in: [5, 50], concurrency: 1 },
              with: { amount: "${{ item }}" },
              require: [observed],
            },
          ],
          next: "open",
        },
      },
    });
    for (const tool of ["pay", "read"]) {
      expect((await agent.call(tool, { amount: 11 })).outcome).toBe("success");
      expect((await agent.call(tool, { amount: 0 })).code).toBe("requirement_failed");
    }
    await agent.call("go");
    expect(agent.sent.map(({ amount }) => amount)).toEqual([11, 11, 5, 50]);
    expect((await observationsOf(agent)).flat()).toEqual([
      "states.open.tools.pay.require[0] requirement_failed",
      "mixed requirement_failed",
      "states.stepping.steps[0].require[0] requirement_failed",
    ]);
  });

  it("is not for an invariant", () => {
    const invariants = [{ that: true, else: "Never.", observe: true }];
    expect(() => defineWorkflow({ pawl: 1, name: "test", invariants })).toThrow("observe");
  });
});

it.each([
  ["a rule", (observe) => ({ rules: [{ name: "r", require: [small], observe }] }), { only_when: small.that }],
  [
    "a rule's entry",
    (observe) => ({ rules: [{ name: "r", require: [{ ...small, observe }] }] }),
    { only_when: small.that },
  ],
  ["a tool's entry", (observe) => ({ own: { require: [{ ...small, observe }] } }), { only_when: small.that }],
  ["an approval", (observe) => ({ rules: [{ name: "r", approval: {}, observe }] }), { approved: true }],
])("no proof rests on %s that is observed, and check lists it", (_, parts, claim) => {
  const judge = (observe) => {
    const { own, ...rest } = parts(observe);
    const input = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
    const tools = { pay: { use: "local.write", input, ...own } };
    const workflow = defineWorkflow({
      pawl: 1,
      name: "t",
      tools,
      prove: [{ calls: "local.write", ...claim }],
      ...rest,
    });
    return [prove(workflow)[0].verdict, lintWorkflow(workflow).filter(({ code }) => code === "observed").length];
  };
  expect(judge(false)).toEqual(["proved", 0]);
  expect(judge(true)).toEqual(["violated", 1]);
});
