import { execFile } from "node:child_process";
import { describe, expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/common/clock.js";
import { createRedactor } from "../../src/redact/index.js";
import { Runs } from "../../src/runs/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { sqlitePlace } from "../ledger/places.js";
import { OPEN, serve } from "../operator/desk.js";
import { PAWL } from "../support/sandbox.js";
import { RUN, rig } from "./rig.js";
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
      toolbox: { catalog: async () => CATALOG, starting: () => {}, onCatalogChange: () => {}, close: () => {}, send },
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

/** The undo of a booking is sent the arguments that the booking gave as `undo`. */
const undo = {
  use: "up.write",
  with: {
    cancel: "${{ args.what }}",
    wait_for: "${{ args.?undo.?wait_for.orValue('.') }}",
    fail: "${{ args.?undo.?fail.orValue(false) }}",
  },
};
const book = { use: "up.write", input: OPEN, max_calls: 3, set: { booked: "${{ vars.booked + [args.what] }}" }, undo };
const BOOKING = { vars: { booked: [] }, states: { open: { tools: { book } } } };
const undone = (box) => box.sent().flatMap((call) => call.arguments.cancel ?? []);

/** A command that can be watched and killed while it runs. */
function start({ env }, ...words) {
  const command = { stderr: "" };
  command.ended = new Promise((resolve) => {
    const child = execFile(process.execPath, [PAWL, ...words], { env }, (error, stdout) =>
      resolve({ code: error?.code ?? 0, stdout }),
    );
    child.stderr.on("data", (text) => {
      command.stderr += text;
    });
    command.kill = (signal) => child.kill(signal);
  });
  return command;
}

describe("a rollback that has to wait", () => {
  async function duringSlowWrite() {
    const box = await serve(BOOKING);
    const write = box.agent.call("book", { what: "car", wait_for: box.path("gate") });
    await expect.poll(box.sent).toHaveLength(1);
    const finish = () => box.write("gate", "") && write;
    return { ...box, finish };
  }

  test("says so, and is called off by a cancel", async () => {
    const box = await duringSlowWrite();
    const command = start(box, "rollback", RUN, "--to", "1", "--force");
    await expect.poll(() => command.stderr).toContain("The rollback is waiting for book to finish.");
    await box.pawl("cancel", RUN);
    await box.finish();
    expect(await command.ended).toMatchObject({ code: 1, stdout: expect.stringContaining("called off") });
    expect((await box.operator.run(RUN)).status).toBe("cancelled");
  });

  test("does not run once its caller has given up", async () => {
    const box = await duringSlowWrite();
    const result = await box.operator.rollback(RUN, { to: 1, writes: "force" }, AbortSignal.timeout(100));
    expect(result).toMatchObject({ code: "cancelled", run: { underWay: ["book"] } });
    await box.finish();
    await box.operator.freeze(RUN);
    expect(await box.events("rolled_back")).toEqual([]);
  });
});

test("an ended run's writes can be undone with or without reviving it, and the command says which", async () => {
  const box = await serve(BOOKING);
  const rollBack = (to, ...flags) => box.pawl("rollback", RUN, "--to", `${to}`, "--undo", ...flags);
  const { step } = await box.agent.call("book", { what: "car" });
  await box.agent.call("book", { what: "room" });
  expect((await rollBack(step, "--stay-ended")).stderr).toContain("The run has not ended");

  await box.operator.cancel(RUN);
  expect((await rollBack(step, "--stay-ended")).stdout).toMatch(/status stays cancelled\.\njob: cancelled/);
  expect(undone(box)).toEqual(["room"]);
  expect(await rollBack(1)).toMatchObject({
    stderr: expect.stringContaining("a rollback revives it"),
    stdout: expect.stringMatching(/is revived\.\njob: active/),
  });
  expect(undone(box)).toEqual(["room", "car"]);
});

test("an undo that fails does not revive a run that is to stay ended", async () => {
  const box = await serve(BOOKING);
  await box.agent.call("book", { what: "car", undo: { fail: true } });
  await box.operator.cancel(RUN);
  const { code, stdout } = await box.pawl("rollback", RUN, "--to", "1", "--undo", "--stay-ended");
  expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringMatching(/Not undone: book.*\njob: cancelled/) });
});

describe("with an undo under way", () => {
  async function undoing(context) {
    const box = rig(context);
    const agent = await box.serve(box.workflow(BOOKING));
    for (const what of ["car", "room"]) await agent.call("book", { what });
    await agent.call("book", { what: "boat", undo: box.gate() });
    await agent.kill();
    const words = ["rollback", RUN, "--to", "1", "--undo"];
    const command = start(box, ...words);
    await box.hasSent(4);
    return { box, command, words };
  }

  test.concurrent("a cancel stops the rest, and the run stays cancelled", async (context) => {
    const { box, command } = await undoing(context);
    await box.pawl("cancel", RUN);
    box.open();
    const { stdout } = await command.ended;
    context.expect(stdout).toMatch(/Undone: book \(step \d+\)\. Not undone: book.*\njob: cancelled/);
    context.expect(undone(box)).toEqual(["boat"]);
  });

  test.concurrent.for([
    ["--done", ["boat", "room", "car"], { status: "active" }],
    [
      "--not-done",
      ["boat", "boat", "room", "car"],
      { status: "frozen", frozen: expect.stringMatching(/^The run was/) },
    ],
  ])("after a kill and resolve %s, the same command finishes", async ([verdict, undos, outcome], context) => {
    const { box, command, words } = await undoing(context);
    command.kill("SIGKILL");
    box.open();
    await command.ended;
    await box.pawl("resolve", RUN, verdict);
    context
      .expect(await box.json(...words))
      .toMatchObject({ outcome: "success", run: { vars: { booked: [] }, ...outcome } });
    context.expect(undone(box)).toEqual(undos);
  });
});

test("a rollback replaces Pawl's reason for a freeze that it goes back past, and keeps an operator's", async () => {
  const box = await serve({ ...BOOKING, invariants: [{ that: "size(vars.booked) < 1", else: "Too many." }] });
  const rollBack = async () => (await box.operator.rollback(RUN, { to: 1, writes: "force" })).run.frozen;
  await box.agent.call("book", { what: "car" });
  expect((await box.operator.run(RUN)).frozen).toContain("could not be applied");
  expect(await rollBack()).toContain("rolled back to step 1");
  await box.operator.freeze(RUN, "Checking.");
  expect(await rollBack()).toBe("Checking.");
});
