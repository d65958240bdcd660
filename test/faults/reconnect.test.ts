import { describe, test } from "vitest";
import { openLedger } from "../../src/ledger/index.js";
import { callStateless, INITIALIZE, rpc, startDaemon } from "../daemon/rig.js";
import { manualClock } from "../support/clock.js";
import { served } from "../support/in-process.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { doomed, rig, waitOut } from "./rig.js";

const paying = (use, more = {}) => ({
  vars: { receipt: "" },
  states: {
    open: {
      tools: {
        pay: { use, set: { receipt: "${{ result.n }}" }, show: "Paid ${{ result.n }}.", goto: "paid", ...more },
        note: { use },
      },
    },
    paid: { final: "success" },
  },
});
const PAID = { outcome: "success", status: "succeeded" };
const hasUnheardWrite = async (ledger) => (await ledger.listRuns()).some(({ body }) => body.jobs[0]?.unheard);

test.concurrent.for([
  ["closes the server's input", (agent) => void agent.close()],
  ["stops the server", (agent) => void process.kill(agent.pid, "SIGTERM")],
])("a client that %s during a write gets its result from a new server", async ([, leave], context) => {
  const { expect } = context;
  const box = rig(context);
  const workflow = box.workflow({
    ...paying("up.write", { undo: { use: "up.write" } }),
    limits: { answer_within: "500ms" },
  });
  const [first, second] = await Promise.all([box.connect(workflow), box.connect(workflow)]);
  await Promise.all([first.tools(), second.tools()]);
  const args = { n: "r1", password: "open-sesame", ...box.gate() };
  doomed(first.call("pay", args));
  await box.hasSent(1);
  leave(first);
  const ledger = await openLedger(box.ledgerPath, { env: box.env });
  context.onTestFinished(() => ledger.close());
  await expect.poll(() => hasUnheardWrite(ledger)).toBe(true);

  expect(await second.call("pay", args)).toMatchObject({ code: "working" });
  box.open();
  const repeat = await waitOut(second, "pay", args);
  expect(repeat).toMatchObject({ ...PAID, text: expect.stringContaining("Paid r1.") });
  expect(box.sent()).toHaveLength(1);
  expect((await ledger.loadRun(repeat.run)).body.vars).toEqual({ receipt: "r1" });
  // Only the run that sent the write may take it back.
  expect(await ledger.eventsAfter(repeat.run, 0, { types: ["undo_saved"] })).toEqual([]);
});

test.concurrent("a script that pipes in the same write twice makes two", async (context) => {
  const box = rig(context);
  const workflow = box.workflow(paying("up.write"));
  const requests = [INITIALIZE, rpc("tools/call", { name: "note", arguments: {} }, 2)];
  const input = requests.map((request) => `${JSON.stringify(request)}\n`).join("");
  for (const times of [1, 2]) {
    await box.pawl("serve", workflow, "--tools", "dynamic", { input });
    context.expect(box.sent()).toHaveLength(times);
  }
});

describe.for([
  ["one daemon on SQLite", false],
  ["two replicas on PostgreSQL", true],
])("%s", ([, isReplicated]) => {
  test.skipIf(isReplicated && !hasPostgres)(
    "a write is made once for a caller that leaves, and else twice",
    async (context) => {
      const { expect, onTestFinished } = context;
      const postgres = isReplicated ? await startPostgres() : undefined;
      onTestFinished(() => postgres?.remove());
      const env = postgres ? { PAWL_LEDGER: await postgres.createDatabase() } : {};
      const daemon = await startDaemon(onTestFinished, { definition: paying("up.write"), env });
      const { url } = isReplicated ? await daemon.start("--port", "0") : daemon;
      const elsewhere = (to, init) => fetch(String(to).replace(daemon.url, url), init);
      const timesSent = (n) => daemon.sent().filter((call) => call.arguments.n === n).length;
      const held = (n) => ({ n, wait_for: daemon.path(n) });
      const agent = (options) => daemon.agent({ path: "/mcp/test?tools=dynamic", ...options });

      /** Each begins the write, and resolves to the way of leaving it. */
      const ways = {
        async cancel(args) {
          const canceller = new AbortController();
          doomed((await agent()).call("pay", args, { signal: canceller.signal }));
          return () => canceller.abort();
        },
        async drop(args) {
          const client = await daemon.agent({ path: "/mcp/test?tools=hybrid" });
          doomed(client.call("pawl_call", { tool: "pay", arguments: args }));
          return () => client.close();
        },
        async end_session(args) {
          const client = await agent();
          doomed(client.call("pay", args));
          return () => client.transport.terminateSession();
        },
        async drop_stateless(args) {
          const canceller = new AbortController();
          const { run } = (await callStateless(daemon, "pawl_start", {})).result._meta.pawl;
          const call = { run, tool: "pay", arguments: args };
          doomed(callStateless(daemon, "pawl_call", call, { signal: canceller.signal }));
          return () => canceller.abort();
        },
      };
      for (const [n, begin] of Object.entries(ways)) {
        const leave = await begin(held(n));
        await expect.poll(() => timesSent(n)).toBe(1);
        await leave();
        await expect.poll(() => hasUnheardWrite(daemon.ledger)).toBe(true);
        const repeat = (await agent({ fetch: elsewhere })).call("pay", held(n));
        daemon.write(n, "");
        expect(await repeat, n).toMatchObject(PAID);
        expect(timesSent(n), n).toBe(1);
        // The result has been heard, so the same call is now a new write.
        await (await agent()).call("pay", held(n));
        expect(timesSent(n), n).toBe(2);
      }

      const connected = [await agent(), await agent({ fetch: elsewhere })];
      const both = connected.map((client) => client.call("pay", held("both")));
      await expect.poll(() => timesSent("both")).toBe(2);
      daemon.write("both", "");
      await Promise.all(both);

      const leave = await ways.cancel(held("apart"));
      await expect.poll(() => timesSent("apart")).toBe(1);
      leave();
      daemon.write("apart", "");
      await expect.poll(() => daemon.ledger.openWrites("test")).toEqual([]);
      await (await agent({ token: (await daemon.token()).token })).call("pay", held("apart"));
      expect(timesSent("apart")).toBe(2);
    },
  );
});

describe("a write that ended unheard", () => {
  const ARGS = { n: "r1", hold: "answer" };

  /** Leaves the write unheard in one run. Resolves to that client, and to the way of connecting another. */
  async function leftBehind(expect, definition, options = {}) {
    const first = await served(definition, options);
    const canceller = new AbortController();
    doomed(first.call("pay", ARGS, { signal: canceller.signal }));
    await expect.poll(() => first.sent).toHaveLength(1);
    canceller.abort();
    await first.close();
    return async (own) => {
      const next = await served(definition, { ...options, box: first.box, ...own });
      next.release(ARGS.hold);
      return next;
    };
  }

  test("stands for its repeat for ten minutes", async ({ expect }) => {
    for (const [waitMs, sent] of [
      [599_000, 0],
      [600_000, 1],
    ]) {
      const clock = manualClock();
      const connect = await leftBehind(expect, paying("local.write"), { clock });
      clock.advance(waitMs);
      const next = await connect();
      expect(await next.call("pay", ARGS)).toMatchObject(PAID);
      expect(next.sent).toHaveLength(sent);
    }
  });

  test.for([
    ["a", "b"],
    ["a", undefined],
    [undefined, "b"],
  ])("in the run %s is nothing to the run %s", async ([run, other], { expect }) => {
    const connect = await leftBehind(expect, paying("local.write"), { run });
    const next = await connect({ run: other });
    await next.call("pay", ARGS);
    expect(next.sent).toHaveLength(1);
  });

  test("is given only to a call that passes the new run's guards, with the same bound arguments", async ({
    expect,
  }) => {
    const definition = paying("local.write", {
      with: { account: "${{ vars.account }}" },
      require: [{ that: "vars.mayPay", else: "Not here." }],
    });
    const connect = await leftBehind(expect, { ...definition, vars: { receipt: "", account: "a", mayPay: true } });
    const [barred, other, same] = [
      await connect({ vars: { mayPay: false } }),
      await connect({ vars: { account: "b" } }),
      await connect(),
    ];
    expect(await barred.call("pay", ARGS)).toMatchObject({ code: "requirement_failed", state: ["open"] });
    expect(await other.call("pay", ARGS)).toMatchObject(PAID);
    expect(await same.call("pay", ARGS)).toMatchObject(PAID);
    expect([barred, other, same].map(({ sent }) => sent.length)).toEqual([0, 1, 0]);
  });
});
