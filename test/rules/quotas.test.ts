import { describe, expect, it } from "vitest";
import { defineWorkflow } from "../../src/workflow/index.js";
import { proofOf, proved, violated } from "../prove/proofs.js";
import { manualClock } from "../support/clock.js";
import { served } from "../support/in-process.js";
import { sandbox } from "../support/sandbox.js";
import { eventsOf } from "./support.js";

const HOUR = 3_600_000;
const byAmount = { per: "${{ args.who }}", amount: "${{ args.amount }}" };
const open = { allow: ["local.write", "local.read"] };
const under = (quota, states = { open }, name = "cap") => ({ rules: [{ name, quota }], states });
const codesOf = async (agent, tool, ...calls) => {
  const codes = [];
  for (const args of calls) codes.push((await agent.call(tool, args)).code ?? "ok");
  return codes.join(" ");
};

describe("a quota", () => {
  it("adds decimals exactly, keeps keys apart as text, and refuses what is no amount", async () => {
    const agent = await served(under({ ...byAmount, max: 0.3, else: "No more for ${{ args.who }}." }));
    for (const [args, code] of [
      [{ who: 7, amount: 0.1 }, undefined],
      [{ who: "7", amount: 0.2 }, undefined],
      [{ who: 7, amount: 1e-30 }, "quota_exceeded"],
      [{ who: 7, amount: 0 }, undefined],
      [{ who: 8, amount: 0.31 }, "quota_exceeded"],
      [{ who: 8, amount: 0.3 }, undefined],
      [{ who: 7, amount: -1 }, "requirement_failed"],
      [{ who: 9, amount: "0.1" }, "requirement_failed"],
      [{ who: 9, amount: null }, "requirement_failed"],
      [{ amount: 0.1 }, "requirement_failed"],
      [{ who: 9, Who: 7, amount: 0.1 }, "invalid_arguments"],
    ]) {
      expect([args, (await agent.call("write", args)).code]).toEqual([args, code]);
    }
    expect((await agent.call("write", { who: 7, amount: 0.1 })).text).toMatch(/No more for 7\. Waiting will not/);
    expect((await eventsOf(agent)).at(-1)).toMatchObject({ outcome: "refused", rule: "cap" });
    expect(agent.sent).toHaveLength(4);
  });

  it("slides its window, spends of all quotas or none, and says when the last of them has room", async () => {
    const clock = manualClock();
    const start = clock.now();
    const rules = [
      { name: "hourly", quota: { max: 2, within: "1h" } },
      { name: "daily", quota: { amount: "${{ args.amount }}", max: 10, within: "24h" } },
    ];
    const agent = await served({ rules, states: { open } }, { clock });
    const roomFor = async (amount) =>
      (Date.parse(/room at (\S+Z)/.exec((await agent.call("write", { amount })).text)[1]) - start) / HOUR;
    await agent.call("write", { amount: 4 });
    clock.advance(HOUR / 2);
    expect(await roomFor(7)).toBe(24);
    expect(await codesOf(agent, "write", { amount: 4 })).toBe("ok");
    expect([await roomFor(1), await roomFor(3), await roomFor(7)]).toEqual([1, 24, 24.5]);
    clock.advance(HOUR / 2 - 1);
    expect(await codesOf(agent, "write", { amount: 1 })).toBe("quota_exceeded");
    clock.advance(1);
    expect(await codesOf(agent, "write", { amount: 1 })).toBe("ok");
  });

  it("holds against reads made at once in two runs, and comes back when a call fails", async () => {
    const one = await served(under({ max: 3 }));
    const two = await served(under({ max: 3 }), { box: one.box });
    expect(await codesOf(one, "write", { fail: true })).toBe("tool_error");
    expect(await codesOf(two, "read", { fail: true })).toBe("tool_error");
    const replies = await Promise.all([one, two, one, two, one, two].map((agent, n) => agent.call("read", { n })));
    expect(replies.filter(({ code }) => code === "quota_exceeded")).toHaveLength(3);
    expect([...one.sent, ...two.sent].filter(({ fail }) => !fail)).toHaveLength(3);
  });

  it("counts the items of a step one by one, and has room at once for what a failed one gave back", async () => {
    const each = (concurrency, ...items) => ({
      use: "local.write",
      each: { in: items, concurrency },
      with: { fail: "${{ item == 'bad' }}", item: "${{ item }}" },
    });
    const states = { batch: { steps: [each(1, "bad", "a"), each(4, "b", "c", "d", "e")], next: "open" }, open };
    const agent = await served(under({ max: 3 }, states));
    await agent.status();
    expect(agent.sent.map(({ item }) => item)).toEqual(["bad", "a", "b", "c"]);
  });

  it("is checked before a person is asked and again after, and spends nothing in between", async () => {
    const tools = {
      ask: { use: "local.write", approval: { by: "operator", wait: "0s" } },
      pay: { use: "local.write" },
    };
    const agent = await served(under({ max: 1 }, { open: { tools } }));
    const { approval } = await agent.call("ask", { n: 1 });
    expect(await codesOf(agent, "pay", {})).toBe("ok");
    expect(await codesOf(agent, "ask", { n: 2 })).toBe("quota_exceeded");
    await agent.box.json("approve", approval);
    expect(await codesOf(agent, "ask", { n: 1 })).toBe("quota_exceeded");
    expect(agent.sent).toHaveLength(1);
  });

  it("keeps a write in doubt, gives it back on --not-done, and takes it again if the write then answers", async () => {
    const clock = manualClock();
    const definition = under({ max: 1 }, { open: { tools: { pay: { use: "local.write", timeout: "1s" } } } });
    const agent = await served(definition, { clock });
    const spent = async () => (await agent.box.json("quotas"))[0].spent;
    const reply = agent.call("pay", { hold: "a" });
    await expect.poll(() => agent.sent).toHaveLength(1);
    clock.advance(1000);
    const { code, run } = await reply;
    expect([code, await spent()]).toEqual(["in_doubt", 1]);
    await agent.box.json("resolve", run, "--not-done");
    expect(await spent()).toBe(0);
    agent.release("a");
    await expect.poll(async () => (await eventsOf(agent)).map(({ type }) => type)).toContain("late_answer");
    expect(await spent()).toBe(1);
  });

  it("charges an idempotent write once, however often it is sent", async () => {
    const clock = manualClock();
    const tools = { pay: { use: "local.write", idempotent: true, retry: 1, timeout: "1s" } };
    const agent = await served(under({ max: 1 }, { open: { tools } }), { clock });
    const reply = agent.call("pay", { hold: "a" });
    await expect.poll(() => agent.sent).toHaveLength(1);
    clock.advance(1000);
    await expect.poll(() => clock.advance(100) ?? agent.sent, { interval: 20 }).toHaveLength(2);
    agent.release("a");
    expect(await reply).toMatchObject({ outcome: "success" });
    expect(await codesOf(agent, "pay", {})).toBe("quota_exceeded");
  });

  it("neither refuses nor charges a repeat that takes the result of another run's write", async () => {
    const one = await served(under({ max: 1 }));
    const two = await served(under({ max: 1 }), { box: one.box });
    one.call("write", { hold: "a" }).catch(() => {});
    await expect.poll(() => one.sent).toHaveLength(1);
    await one.client.close();
    await one.close();
    expect(await codesOf(two, "write", { hold: "a" }, { hold: "a" })).toBe("ok quota_exceeded");
    expect(two.sent).toEqual([]);
  });

  it("follows an undo but no --force, a new max and a new name, in the ledger and in a replay", async () => {
    const box = sandbox();
    const tools = { pay: { use: "up.write", undo: { use: "up.write" } } };
    const file = (max, name) => box.workflow(under({ ...byAmount, max }, { open: { tools } }, name));
    const path = file(10);
    const pay = (run, amount) => box.pawl("call", path, "pay", JSON.stringify({ who: "ada", amount }), "--run", run);
    const spent = async () => (await box.json("quotas")).map(({ rule, spent, max }) => `${rule} ${spent}/${max}`);
    const refusedInReplay = async () => {
      const { stdout } = await box.pawl("replay", path, "--run", "a", "--run", "b", "--json");
      return JSON.parse(stdout).episodes.map(({ refused }) => refused.map(({ call }) => call));
    };

    await pay("a", 7);
    await box.json("rollback", "a", "--to", "1", "--undo");
    await pay("b", 6);
    await pay("a", 4);
    await box.json("rollback", "a", "--to", "1", "--force");
    expect(await box.json("quotas")).toMatchObject([{ rule: "cap", per: "ada", spent: 10, left: 0, within: null }]);
    expect(await refusedInReplay()).toEqual([[], []]);
    file(9);
    expect(await refusedInReplay()).toEqual([[1], []]);

    file(11);
    expect((await pay("b", 2)).stdout).toContain("would pass the quota");
    expect(await spent()).toEqual(["cap 10/11"]);
    file(11, "renamed");
    expect(await box.json("check", path)).toContainEqual(expect.objectContaining({ code: "renamed_quota" }));
    const { stdout } = await box.pawl("daemon", "start", path, "--port", "0").finally(() => box.pawl("daemon", "stop"));
    expect(stdout).toMatch(/renamed.* starts afresh.* from .*cap/);
    expect((await pay("b", 2)).stderr).toMatch(/renamed.* starts afresh.* from .*cap/);
    expect(await spent()).toEqual(["renamed 2/11", "cap 10/null"]);
  });
});

it.each([
  [{}, "max"],
  [{ max: -1 }, "max"],
  [{ max: 1, amount: -1 }, "amount"],
  [{ max: 1, amount: "5" }, "an amount must be a number"],
  [{ max: 1, per: "args.who" }, "looks like an expression"],
  [{ max: 1, within: "a month" }, "duration"],
])("check refuses the quota %j", (quota, message) => {
  expect(() => defineWorkflow({ pawl: 1, name: "test", initial: "open", ...under(quota) })).toThrow(message);
});

it("a scenario can't start with spends that no call would meet", async () => {
  const box = sandbox();
  const path = box.workflow({ ...under({ ...byAmount, max: 1 }), states: { open: { allow: ["up.write"] } } });
  const spent = [
    { rule: "cpa", amount: 1 },
    { rule: "cap", amount: 1 },
  ];
  box.write(
    "scenarios.yaml",
    JSON.stringify({ scenarios: [{ name: "a", spent, steps: [{ expect: { state: "open" } }] }] }),
  );
  expect((await box.pawl("test", path)).stderr).toMatch(/has no quota "cpa".*the quota cap has a per/s);
});

describe("a proof", () => {
  it("knows that no amount is negative or over the max, and no more than that", () => {
    const file = `{ allow: [s.pay], rules: [{ name: cap, quota: { amount: "\${{ args.amount }}", max: 200 } }] }`;
    proved(file, { only_when: "args.amount >= 0 && args.amount <= 200" });
    violated(file, { only_when: "args.amount <= 100" });
  });

  it("allows for a quota that other runs use up at any time", () => {
    const file = (rules) => `
      rules: ${rules}
      vars: { refused: false }
      initial: first
      states:
        first: { steps: [{ use: s.check, on_failure: { set: { refused: true }, goto: open } }] }
        open: { allow: [s.pay] }`;
    const claim = { only_after: "s.check" };
    violated(file("[{ name: cap, quota: { max: 5 } }]"), claim);
  });

  it("reports no violation that the run's own spends rule out", () => {
    const file = "{ allow: [s.pay], rules: [{ name: cap, quota: { max: 2 } }] }";
    violated(file, { at_most: 1 });
    expect(proofOf(file, { at_most: 2 }).verdict).toBe("unknown");
  });
});
