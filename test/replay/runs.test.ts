import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import * as z from "zod";
import { episodeOfRun, Replayer } from "../../src/analysis/replay/index.js";
import { openApp } from "../../src/app/open-app.js";
import { PawlError } from "../../src/common/errors.js";
import { openLedger } from "../../src/ledger/index.js";
import { containsMask } from "../../src/redact/index.js";
import { pastEventOf } from "../../src/runs/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { sandbox } from "../support/sandbox.js";

const expression = (source) => `\${{ ${source} }}`;

const definition = ({ most = 50, payRule = "args.amount <= account.balance && args.amount <= vars.most" } = {}) => ({
  pawl: 1,
  name: "bank",
  vars: { user: "", most, paid: 0 },
  allow: ["local.balance", "local.statement"],
  initial: "out",
  states: {
    out: { tools: { log_in: { use: "local.log_in", goto: "in" } } },
    in: {
      steps: [{ use: "local.whoami", set: { user: expression("result.user") } }],
      after: { "1m": "locked" },
      tools: {
        pay: {
          use: "local.pay",
          with: { from: expression("vars.user") },
          look_up: { account: { use: "local.balance" } },
          require: [{ that: payRule, else: "Too much." }],
          approval: { by: "operator", when: "args.amount > 20", wait: "0s" },
          max_calls: 3,
          set: { paid: expression("vars.paid + args.amount") },
          undo: { use: "local.pay", with: { from: "bank", amount: expression("-args.amount") } },
        },
      },
    },
    locked: { after: { "1m": "out" }, tools: { unlock: { by: "operator", goto: "in" } } },
  },
});

const box = sandbox({ onFinished: afterAll });
const ledger = await openLedger(undefined, { env: box.env });
let [now, balance] = [1_000_000, 0];
const tool = (effect, input, run) => ({ description: "A tool.", effect, input: z.object(input), run });
const { runs } = await openApp({
  workflow: defineWorkflow(definition()),
  ledger,
  clock: { now: () => now, after: () => () => {} },
  tools: {
    // A slow call, which must not count against the timer of the state that it leads to.
    log_in: tool("write", { password: z.string().optional() }, () => {
      now += 50_000;
      return "In.";
    }),
    whoami: tool("read", {}, () => ({ user: "ada" })),
    balance: tool("read", {}, () => ({ balance })),
    statement: tool("read", {}, () => "x ".repeat(140_000)),
    pay: tool("write", { from: z.string(), amount: z.number() }, ({ amount }) => {
      balance -= amount;
      return "Paid.";
    }),
  },
});
afterAll(() => runs.close().then(() => ledger.close()));

const actor = "test";
const call =
  (name, args = {}, asOperator = false) =>
  (host) =>
    host.call({ tool: name, arguments: args, actor, asOperator });
const pay = (amount) => call("pay", { amount });
const wait = (ms) => () => (now += ms);
const operate = (input) => (host) => host.operate({ ...input, actor });
const decide = (approve) => async (host) => {
  const pending = (await host.peek()).run.approvals.find(({ status }) => status === "pending");
  if (pending) await host.operate({ type: "decide", approval: pending.id, approve, actor });
};
const rollBack = (writes) => (host) => host.rollBack({ to: 5, writes, actor });

async function record(actions, start = {}) {
  balance = 60;
  const { host, release } = await runs.start({ owner: "local", actor, ...start });
  for (const action of actions) {
    now += 1;
    await Promise.resolve(action(host)).catch((error) => {
      if (!(error instanceof PawlError)) throw error;
    });
  }
  const { id } = (await host.peek()).run;
  release();
  return { id, events: (await ledger.eventsAfter(id, 0)).map(pastEventOf), formerVars: definition().vars };
}

function replay(run, changes = {}) {
  const workflow = defineWorkflow(definition(changes));
  const { refused, unknown } = new Replayer(workflow, containsMask).replay(episodeOfRun(run, workflow, containsMask));
  return { refused: refused.map(({ call: number, code }) => [number, code]), unknown };
}

test("under its own workflow, a run is refused exactly what it was refused", async () => {
  const action = fc.constantFrom(
    ...[call("log_in"), call("balance"), call("unlock"), call("unlock", {}, true)],
    ...[pay(5), pay(5), pay(30), pay(30), pay(55), decide(true), decide(false), wait(20_000), wait(70_000)],
    ...[operate({ type: "freeze" }), operate({ type: "resume" }), operate({ type: "resume", to: "in" })],
    ...[rollBack("undo"), rollBack("force")],
  );
  await fc.assert(
    fc.asyncProperty(fc.array(action, { minLength: 8, maxLength: 16 }), async (actions) => {
      const run = await record([call("log_in"), ...actions]);
      const calls = run.events.filter(({ type, data }) => type === "call" && data.origin === "caller");
      const refused = calls.flatMap(({ data }, number) => (data.outcome === "refused" ? [[number, data.code]] : []));
      expect(replay(run)).toEqual({ refused, unknown: [] });
    }),
    { seed: 11, numRuns: 20 },
  );
});

test("a run takes the new file's starting values, but keeps those that its caller chose", async () => {
  const actions = [call("log_in"), pay(10)];
  expect(replay(await record(actions), { most: 5 }).refused).toEqual([[1, "requirement_failed"]]);
  expect(replay(await record(actions, { vars: { most: 15 } }), { most: 5 }).refused).toEqual([]);
});

test("`now` is the recorded time", async () => {
  const payRule = `now < timestamp(${now / 1000 + 55})`;
  const run = await record([call("log_in"), pay(1), wait(10_000), pay(1)]);
  expect(replay(run, { payRule }).refused).toEqual([[2, "requirement_failed"]]);
});

test("a masked call is unknown, and the run goes on as it did, past a result too long to keep", async () => {
  const run = await record([call("log_in", { password: "open sesame" }), call("statement"), pay(5), pay(55)]);
  expect(replay(run)).toEqual({ refused: [[3, "requirement_failed"]], unknown: [0] });
});

test("pawl replay --run reads the ledger and adds nothing to it", async () => {
  const { id } = await record([call("log_in"), pay(10)], { name: "ticket" });
  const position = await ledger.lastPosition();
  const module = box.write("tools.js", "throw new Error('A replay loads no module.');");
  const file = (name, changes) => box.write(name, JSON.stringify({ ...definition(changes), module }));
  const [same, stricter] = await Promise.all([
    box.pawl("replay", file("same.json"), "--run", "ticket"),
    box.json("replay", file("stricter.json", { most: 5 }), "--run", "ticket"),
  ]);
  expect(same).toMatchObject({ code: 0, stdout: "1 episode, 2 calls: 0 refused, 0 unknown\n" });
  const refused = [{ call: 1, tool: "pay", code: "requirement_failed", message: "Too much." }];
  expect(stricter.episodes).toEqual([{ id, refused, unknown: [] }]);
  expect(await ledger.lastPosition()).toBe(position);
});

test("a call whose arguments were too long to keep is unknown, and so is what rests on them", async () => {
  const long = "x ".repeat(140_000);
  const refusedLong = await record([call("log_in"), call("pay", { amount: 1, long }), pay(55)]);
  expect(replay(refusedLong)).toEqual({ refused: [[2, "requirement_failed"]], unknown: [1] });

  const run = await record([call("log_in"), pay(5), pay(55)]);
  const excerpt = { sha256: "0", bytes: 300_000, excerpt: "{" };
  const events = run.events.map((event) =>
    event.data.given?.amount === 5 ? { ...event, data: { ...event.data, given: excerpt, arguments: excerpt } } : event,
  );
  expect(replay({ ...run, events })).toEqual({ refused: [], unknown: [1, 2] });
});
