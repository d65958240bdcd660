import { describe, expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/common/clock.js";
import { createRedactor } from "../../src/redact/index.js";
import { Runs } from "../../src/runs/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { sqlitePlace } from "../ledger/places.js";
import { CATALOG } from "./simulation/workflows.js";

const pay = { use: "bank.pay", undo: { use: "bank.reverse" } };
const states = {
  open: { tools: { pay, order: { goto: "shipping" } } },
  shipping: { steps: [{ use: "bank.ship" }], tools: { note: {} } },
};

/** A run of `first`. `edit` hands it to a process that has other states. Every tool answers with a 64-bit id. */
async function begun(first = states) {
  const ledger = await sqlitePlace().open();
  const sent = [];
  const result = { content: [{ type: "text", text: '{"id": 1234567890123456789}' }] };
  const send = async ({ use }) => sent.push(use) && { kind: "result", result };
  function serve(states) {
    const runs = new Runs({
      workflow: defineWorkflow({ pawl: 1, name: "shop", servers: { bank: { command: "x" } }, initial: "open", states }),
      ledger,
      toolbox: { catalog: async () => CATALOG, onCatalogChange: () => {}, close: () => {}, send },
      redactor: createRedactor({ fingerprint: ledger.fingerprint }),
      logger: console,
      clock: systemClock,
    });
    onTestFinished(() => runs.close());
    return runs;
  }
  const movesOf = ({ host }) => ({
    host,
    call: (tool, options) => host.call({ tool, arguments: {}, actor: "test" }, options),
    rollBack: (to) => host.rollBack({ to, writes: "undo", actor: "test" }),
  });
  const moves = movesOf(await serve(first).start({ owner: "local", actor: "test" }));
  return { ...moves, sent, edit: async (states) => movesOf(await serve(states).open(moves.host.id)) };
}

test("going back to an earlier rollback does not take a step again that has written", async () => {
  const { host, sent, call, rollBack } = await begun();
  await call("order");
  await rollBack(host.view.step);
  await rollBack(host.view.step);
  expect(sent).toEqual(["bank.ship"]);
});

test("a rollback keeps the uncollected reply of a write that it does not pass, and drops one that it undoes", async () => {
  const { host, sent, call, rollBack } = await begun();
  const payUnheard = async () => {
    const answered = call("pay");
    host.leave();
    await answered;
  };
  await payUnheard();
  await rollBack(host.view.step);
  await call("pay");
  expect(sent).toEqual(["bank.pay"]);

  const before = host.view.step;
  await payUnheard();
  await rollBack(before);
  await call("pay");
  expect(sent).toEqual(["bank.pay", "bank.pay", "bank.reverse", "bank.pay"]);
});

test("a rollback to a step that counts on an undone write is refused", async () => {
  const { host, call, rollBack } = await begun();
  await call("pay");
  const paid = host.view.step;
  await rollBack(1);
  const undone = host.view.step - 2;
  for (const step of [paid, undone]) await expect(rollBack(step)).rejects.toThrow("which has been undone");
  expect((await rollBack(host.view.step)).reply.outcome).toBe("success");
});

test("an undo is never sent with an id that has lost its last digits", async () => {
  const undo = { use: "bank.reverse", with: { id: "${{ result.id }}" } };
  const { sent, call, rollBack } = await begun({ open: { tools: { pay: { ...pay, undo } } } });
  await call("pay");
  const { reply } = await rollBack(1);
  expect(sent).toEqual(["bank.pay"]);
  expect(reply).toMatchObject({ outcome: "failure", code: "requirement_failed" });
});

describe("after an edit that adds a step of the same tool", () => {
  const shipping = (...steps) => ({ ...states, shipping: { steps, tools: { back: { goto: "open" } } } });
  const ship = { use: "bank.ship" };
  const skipped = { ...ship, when: "goal == 'more'" };

  test("a rollback does not take a step again that has written", async () => {
    const { host, sent, call, edit } = await begun(shipping(ship));
    await call("order");
    const { rollBack } = await edit(shipping(ship, skipped));
    await expect(rollBack(host.view.step)).rejects.toMatchObject({ code: "workflow_mismatch" });
    expect(sent).toEqual(["bank.ship"]);
  });

  test("a rollback to another state goes ahead", async () => {
    const { host, call, edit } = await begun(shipping(ship));
    await call("order");
    await call("back");
    const { rollBack } = await edit(shipping(ship, skipped));
    expect((await rollBack(host.view.step)).reply.outcome).toBe("success");
  });

  test("a step's max_calls does not start afresh", async () => {
    const once = { ...ship, max_calls: 1 };
    const { sent, call, edit } = await begun(shipping(once));
    await call("order");
    await call("back");
    const edited = await edit(shipping(once, skipped));
    await expect(edited.call("order")).rejects.toMatchObject({ code: "workflow_mismatch" });
    expect(sent).toEqual(["bank.ship"]);
  });
});
