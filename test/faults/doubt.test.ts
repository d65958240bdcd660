import { test } from "vitest";
import { doomed, RUN, rig } from "./rig.js";

const paying = (more = {}) => ({
  vars: { paid: 0 },
  allow: ["up.echo"],
  states: {
    open: {
      tools: {
        pay: { use: "up.write", set: { paid: "${{ vars.paid + 1 }}" }, goto: "paid", ...more },
        leave: { goto: "paid" },
      },
    },
    paid: { tools: { again: { goto: "open" } } },
  },
});

test.concurrent("duplicates of a server take turns on one run, and a killed one's write is in doubt everywhere", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const workflow = box.workflow(paying());
  const [first, second, stranger] = await Promise.all([RUN, RUN, "other"].map((run) => box.serve(workflow, run)));

  const race = await Promise.all([first, second, first, second].map((agent, n) => agent.call("pay", { n })));
  expect(race.map(({ outcome }) => outcome).sort()).toEqual(["refused", "refused", "refused", "success"]);
  expect(new Set(race.map(({ run }) => run)).size).toBe(1);
  await second.call("again");

  doomed(first.call("pay", box.gate()));
  await box.hasSent(2);
  const waiting = second.call("leave");
  expect(await second.call("echo")).toMatchObject({ outcome: "success", status: "active" });
  await first.kill();
  expect(await waiting).toMatchObject({ code: "not_offered", status: "in_doubt", tools: ["echo"] });
  expect(await second.call("pay", box.gate())).toMatchObject({ code: "not_offered" });
  expect(await stranger.call("pay", box.gate())).toMatchObject({ outcome: "refused", code: "in_doubt" });
  expect(box.sent()).toHaveLength(3);

  box.open();
  await box.pawl("resolve", RUN, "--done", '{"receipt": 7}');
  const handed = await second.call("pay", box.gate());
  expect(handed).toMatchObject({ outcome: "success", state: ["paid"] });
  expect(handed.text).toContain('{"receipt":7}');
  expect(box.sent()).toHaveLength(3);
  expect(await stranger.call("pay", box.gate())).toMatchObject({ outcome: "success" });
});

test.concurrent("a write that times out is in doubt until its late answer settles it", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const agent = await box.serve(box.workflow(paying({ timeout: "500ms", retry: 0 })));
  expect(await agent.call("pay", box.gate())).toMatchObject({ code: "in_doubt", status: "in_doubt", tools: ["echo"] });
  box.open();
  await box.statusBecomes(agent, { status: "active", state: ["paid"] });
  expect(await agent.call("pay", box.gate())).toMatchObject({ outcome: "success" });
  expect(box.sent()).toHaveLength(1);
  expect(box.upstreamEvents("cancelled")).toEqual([]);
});

test.concurrent("a write whose upstream dies is in doubt, and one that did not happen can be made again", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const onFailure = { set: { paid: -1 } };
  const agent = await box.serve(box.workflow(paying({ max_calls: 1, on_failure: onFailure })));
  const lost = await agent.call("pay", { crash: true });
  expect(lost).toMatchObject({ outcome: "failure", code: "in_doubt" });
  expect(lost.text).toContain("An operator will check");
  expect(lost.text).not.toContain("pawl resolve");

  await box.pawl("resolve", RUN, "--not-done");
  expect(await agent.call("pay", {})).toMatchObject({ outcome: "success" });
  expect((await box.events()).flatMap(({ type, vars }) => (type === "vars_set" ? vars.paid : []))).toEqual([-1, 0]);
});

test.concurrent("retry sends a read or an idempotent write again when it is lost, but not when it is declined", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const again = { retry: 1, timeout: "500ms" };
  const put = { use: "up.write", idempotent: true, ...again };
  const tools = { read: { use: "up.echo", ...again }, put, patient_put: { ...put, timeout: "1m" } };
  const agent = await box.serve(box.workflow({ states: { open: { tools } } }));

  expect(await agent.call("patient_put", { fail: true })).toMatchObject({ code: "tool_error" });
  expect(await agent.call("read", { hang: true })).toMatchObject({ code: "timeout", status: "active" });
  expect(await agent.call("put", { hang: true })).toMatchObject({ code: "in_doubt" });
  await box.hasSent(5);
  expect(box.sent().map(({ tool }) => tool)).toEqual(["write", "echo", "echo", "write", "write"]);
});

test.concurrent("an idempotent write is sent once more after a crash, with its stored arguments", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const workflow = box.workflow(paying({ idempotent: true }));
  const args = { ...box.gate(), password: ["open", "sesame"].join("-") };
  const [first, second] = await Promise.all([box.serve(workflow), box.serve(workflow)]);
  doomed(first.call("pay", args));
  await box.hasSent(1);
  await first.kill();
  box.open();
  expect(await second.call("pay", args)).toMatchObject({ outcome: "success", state: ["paid"] });
  expect(box.sent().map((call) => call.arguments)).toEqual([args, args]);
});

test.concurrent("a write that can't be applied is reported as done, and freezes its run", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const tools = {
    bad_output: { use: "up.write", output: { type: "object", required: ["receipt"] } },
    bad_set: { use: "up.write", set: { paid: "${{ result.missing }}" } },
    bad_invariant: { use: "up.write", set: { paid: -1 } },
  };
  const invariants = [{ that: "vars.paid >= 0", else: "Negative." }];
  const workflow = box.workflow({ vars: { paid: 0 }, invariants, states: { open: { tools } } });
  const agent = await box.connect(workflow, { flags: ["--tools", "fixed"] });
  for (const tool of Object.keys(tools)) {
    const { run } = await agent.call("pawl_start");
    expect(await agent.call("pawl_call", { run, tool })).toMatchObject({
      outcome: "success",
      status: "frozen",
      tools: [],
    });
    expect(await agent.call("pawl_call", { run, tool })).toMatchObject({ code: "not_offered" });
  }
  expect(box.sent()).toHaveLength(3);
});

test.concurrent("after a crash, steps go on from the item that they had reached", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const items = [box.open("first"), box.path("gate"), box.open("third")];
  const steps = [
    { use: "up.pay", with: { account: "a", amount: 1 } },
    { use: "up.write", each: { in: items, concurrency: 1 }, with: { wait_for: "${{ item }}" } },
  ];
  const workflow = box.workflow({ states: { working: { steps, next: "done" }, done: { final: "success" } } });
  const [first, second] = await Promise.all([box.serve(workflow), box.serve(workflow)]);
  doomed(first.call("pawl_status"));
  await box.hasSent(3);
  await first.kill();
  expect(await second.call("pawl_status")).toMatchObject({ status: "in_doubt", state: ["working"] });

  await box.pawl("resolve", RUN, "--done");
  await box.statusBecomes(second, { status: "succeeded" });
  expect(box.sent().map((call) => call.arguments.wait_for)).toEqual([undefined, ...items]);
});
