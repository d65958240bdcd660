import { setTimeout as delay } from "node:timers/promises";
import { test } from "vitest";
import { systemClock } from "../../src/common/clock.js";
import { openLedger } from "../../src/ledger/index.js";
import { createLogger, createRedactor } from "../../src/redact/index.js";
import { Runs } from "../../src/runs/index.js";
import { unansweredWrites } from "../../src/states/index.js";
import { loadWorkflow } from "../../src/workflow/index.js";
import { isRunning } from "../tools/rig.js";
import { doomed, rig } from "./rig.js";

/** `npm run test:kills` is the long mode. */
const ROUNDS = import.meta.env.MODE === "long" ? 200 : 8;
/** Each has a run and a server of its own, and all share the ledger. */
const LANES = ["left", "right"];
const TOOLS = ["pay", "pay", "pay", "echo"];

test(`${ROUNDS} kills under load lose no answered call, and repeat no write`, {
  timeout: ROUNDS * 15_000,
}, async (context) => {
  const { expect } = context;
  const box = rig(context);
  const pay = { use: "up.write", set: { paid: "${{ vars.paid + 1 }}" } };
  const path = box.workflow({
    vars: { paid: 0 },
    allow: ["up.echo"],
    states: { open: { tools: { pay, pid: { use: "up.env", show: "${{ result.pid }}" } } } },
  });
  const ledger = await openLedger(box.ledgerPath, { env: box.env });
  const redactor = createRedactor({ fingerprint: ledger.fingerprint });
  const workflow = await loadWorkflow(path);
  const operator = new Runs({ workflow, ledger, redactor, logger: createLogger(redactor), clock: systemClock });
  const upstreams = new Set();
  context.onTestFinished(async () => {
    for (const pid of upstreams) if (isRunning(pid)) process.kill(pid, "SIGKILL");
    await operator.close();
    await ledger.close();
  });

  const answered = [];
  const doubts = { done: 0, notDone: 0 };
  const paidRefs = () => box.sent().flatMap((call) => (call.tool === "write" ? call.arguments.ref : []));
  let lastRef = 0;

  /** Calls until the server is killed, which is a few milliseconds after some number of answers. */
  async function loadAndKill(lane, repeats) {
    const agent = await box.serve(path, lane);
    for (const ref of repeats) expect(await agent.call("pay", { ref })).toMatchObject({ outcome: "success" });
    const upstream = Number((await agent.call("pid")).text);
    upstreams.add(upstream);

    let answersLeft = 1 + Math.floor(Math.random() * 30);
    await Promise.all(
      TOOLS.map(async (tool) => {
        for (;;) {
          const ref = `${lane}-${++lastRef}`;
          const result = await doomed(agent.call(tool, { ref }));
          if (!result) return;
          expect(result.outcome).toBe("success");
          answered.push(ref);
          if (--answersLeft === 0) delay(Math.random() * 10).then(() => agent.kill());
        }
      }),
    );
    await agent.closed;
    // The upstream may still be reading what it was sent.
    await expect.poll(() => isRunning(upstream), { interval: 10 }).toBe(false);
    upstreams.delete(upstream);
  }

  /** Settles each doubt by what the upstream counted. Resolves to those writes, which the client then makes again. */
  async function resolveHonestly(lane) {
    const { host, release } = await operator.open(await operator.newestNamed(lane));
    await host.wake();
    const refs = unansweredWrites(host.view.run).map((write) => write.arguments.ref);
    for (const ref of refs) {
      const done = paidRefs().includes(ref);
      doubts[done ? "done" : "notDone"]++;
      await host.operate({ type: "resolve", done, actor: "operator" });
    }
    release();
    return refs;
  }

  await Promise.all(
    LANES.map(async (lane) => {
      let repeats = [];
      for (let round = 0; round < ROUNDS / LANES.length; round++) {
        await loadAndKill(lane, repeats);
        repeats = await resolveHonestly(lane);
      }
    }),
  );

  const paid = paidRefs();
  const events = (await ledger.feedAfter(0, 1e6)).map(({ type, data }) => ({ type, ...data }));
  const refsOf = (isWanted) => new Set(events.filter(isWanted).map((event) => event.arguments.ref));
  const recorded = refsOf(({ type, outcome }) => type === "call" && outcome === "success");
  const intended = refsOf(({ type }) => type === "intent");
  expect(answered.length).toBeGreaterThanOrEqual(ROUNDS);
  expect(answered.filter((ref) => !recorded.has(ref))).toEqual([]);
  expect(paid.filter((ref) => !intended.has(ref))).toEqual([]);
  expect(new Set(paid).size).toBe(paid.length);
  expect((await ledger.listRuns()).reduce((sum, { body }) => sum + body.vars.paid, 0)).toBe(paid.length);
  expect(await box.pawl("verify")).toMatchObject({ code: 0 });
  console.info(
    `${ROUNDS} kills, ${answered.length} answers, ${paid.length} writes, in doubt: ${JSON.stringify(doubts)}`,
  );
});
