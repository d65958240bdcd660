import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { openApp } from "../../src/app/open-app.js";
import { createOperatorClient } from "../../src/operator/client.js";
import { localSender } from "../../src/operator/index.js";
import { defineTool } from "../../src/tools/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { sandbox } from "../support/sandbox.js";
import { OPEN, openApi } from "./desk.js";

const echo = (effect) => defineTool({ description: "Echoes.", input: z.looseObject({}), effect, run: (args) => args });
const SHOP = {
  vars: { count: 0, password: "" },
  states: {
    browsing: {
      allow: ["local.list_*"],
      tools: {
        add: { use: "local.put", max_calls: 3, set: { count: "${{ vars.count + 1 }}" } },
        sign_in: { description: "Sign in.", input: OPEN, set: { password: "${{ args.password }}" } },
        pay: { description: "Pay.", when: "vars.count > 1", goto: "paying" },
      },
    },
    paying: {
      steps: [{ use: "local.get" }, { use: "local.put" }],
      tools: {
        back: { description: "Back.", goto: "browsing" },
        sign: { description: "Sign.", approval: { by: "operator" }, goto: "done" },
      },
    },
    done: { final: "success" },
  },
};

/** The API, and beside it an agent's side of one workflow. */
async function shop(definition = SHOP, options = {}) {
  const box = sandbox();
  const api = await openApi(box.ledgerPath, options);
  const host = async (file) => {
    const workflow = defineWorkflow({ pawl: 1, name: "shop", initial: Object.keys(file.states)[0], ...file });
    const tools = { put: echo("write"), get: echo("read"), list_items: echo("read") };
    const { runs } = await openApp({ workflow, ledger: api.ledger, tools });
    onTestFinished(() => runs.close());
    return runs;
  };
  const runs = await host(definition);
  const start = async (name, goal) => {
    const { host } = await runs.start({ owner: "local", actor: "agent", name, goal });
    const call = async (tool, args = {}) => (await host.call({ tool, arguments: args, actor: "agent" })).after;
    return { id: host.id, host, call };
  };
  return { ...api, box, host, start };
}

test("runs are filtered and paged, and all are listed unless a limit is given", async () => {
  const { operator, start } = await shop();
  for (let index = 0; index < 105; index++) await start(`run/${index}?`);
  await operator.freeze("run/7?");
  const names = async (query) => (await operator.runs(query)).map(({ name }) => name);

  expect(await names()).toHaveLength(105);
  expect(await names({ status: "frozen", workflow: "shop" })).toEqual(["run/7?"]);
  expect(await names({ workflow: "other" })).toEqual([]);
  const [, second] = await operator.runs({ limit: 2 });
  expect(await names({ before: second.id, limit: 2 })).toEqual(["run/102?", "run/101?"]);
});

test("events are paged from the tail, backwards and forwards", async () => {
  const { operator, start } = await shop();
  const { call } = await start("job");
  for (let index = 0; index < 9; index++) await call("list_items");
  const steps = async (query) => (await operator.events("job", query)).events.map(({ step }) => step);

  expect(await steps({ limit: 3 })).toEqual([8, 9, 10]);
  expect(await steps({ before: 8, limit: 3 })).toEqual([5, 6, 7]);
  expect(await steps({ before: 3, limit: 3 })).toEqual([1, 2]);
  expect(await steps({ before: 1 })).toEqual([]);
  expect(await steps({ after: 8 })).toEqual([9, 10]);
  expect(await operator.events("job", { after: 99 })).toEqual({ events: [], lastStep: 10 });
});

test("the view of an earlier step agrees with what the run offered then", async () => {
  const { operator, start } = await shop();
  const moves = fc.constantFrom("add", "add", "pay", "back", "sign", "approve", "freeze", "resume", "rollback");
  const agrees = fc.asyncProperty(fc.array(moves, { minLength: 6, maxLength: 14 }), async (sequence) => {
    const { id, host, call } = await start();
    const byOperator = {
      approve: async () => operator.approve((await operator.run(id)).approvals[0]?.id ?? "none"),
      freeze: () => operator.freeze(id),
      resume: () => operator.resume(id),
      rollback: () => operator.rollback(id, { to: 1, writes: "force" }),
    };
    const seen = [];
    for (const move of sequence) {
      await (byOperator[move]?.().catch((error) => expect(error.status).toBeLessThan(500)) ?? call(move));
      const { step, state, status, run, briefing } = (await host.status({ used: true })).after;
      seen.push({ step, state, status, vars: run.vars, offered: briefing.tools.map(({ name }) => name) });
    }
    for (const { offered, ...then } of seen) {
      const { tools, ...rest } = await operator.runAt(id, then.step);
      expect(rest).toMatchObject(then);
      const names = tools.filter(({ hidden }) => !hidden).map(({ name }) => name.replace("local.list_*", "list_items"));
      expect(names).toEqual(offered);
    }
  });
  await fc.assert(agrees, { seed: 7, numRuns: 15 });
});

test("a rollback to any step restores what its checkpoint and its plan showed", async () => {
  const count = { count: "${{ vars.count + 1 }}" };
  const { operator, start } = await shop({
    vars: { count: 0, pair: [1, 2] },
    states: {
      first: {
        tools: { read: { use: "local.get", set: count }, write: { use: "local.put", set: count, goto: "passing" } },
      },
      passing: { next: "batch" },
      batch: {
        steps: [{ use: "local.put", each: { in: "${{ vars.pair }}" }, set: count }],
        tools: { end: { goto: "done" } },
      },
      done: { final: "success" },
    },
  });
  const { id, call, host } = await start();
  for (const tool of ["read", "unknown", "write", "end"]) await call(tool);
  await operator.rollback(id, { to: 1, writes: "force" });

  const movedOn = [];
  for (const { step } of (await operator.events(id)).events) {
    // The last rollback may have made steps due, whose writes must not come between the plan and the rollback.
    await host.wake();
    await expect.poll(() => operator.run(id)).toMatchObject({ workDue: false, underWay: [] });
    const [{ state, vars }, plan] = [await operator.checkpoint(id, step), await operator.rollbackPlan(id, step)];
    await operator.rollback(id, { to: step, writes: "force" });
    const restored = (await operator.events(id)).events.findLast(({ type }) => type === "rolled_back");
    expect(restored, `step ${step}`).toMatchObject({ state, vars, to: plan.step });
    expect(plan).toMatchObject({ state, vars });
    expect(restored.left).toMatchObject(plan.writes.map(({ step }) => ({ step })));
    if (plan.movesOnTo) movedOn.push(`${state} to ${plan.movesOnTo}`);
  }
  expect(new Set(movedOn)).toEqual(new Set(["passing to batch"]));
});

test("an earlier step names what hid each tool", async () => {
  const { operator, start } = await shop();
  const { call } = await start("job");
  for (let index = 0; index < 3; index++) await call("add");
  const { step } = await call("list_items");
  await call("pay");
  const reasons = async (at) =>
    Object.fromEntries((await operator.runAt("job", at)).tools.map(({ name, hidden }) => [name, hidden]));

  expect(await reasons(1)).toEqual({
    add: null,
    sign_in: null,
    pay: "when is false: vars.count > 1",
    "local.list_*": null,
  });
  expect(await reasons(step)).toMatchObject({ add: "max_calls is used up", pay: null });
  expect(await reasons(step + 3)).toMatchObject({ back: "the state is not ready for calls" });
  await expect(operator.runAt("job", 0)).rejects.toThrow("The run has no step 0.");
});

test("an earlier step offers what the gate did, where a guard reads a let or the error of an on_failure", async () => {
  const { operator, start } = await shop({
    vars: { password: "correct-horse" },
    states: {
      open: {
        tools: {
          enter: { let: { known: "${{ vars.password }}" }, when: "known == 'correct-horse'" },
          attempt: { use: "local.put", failed_when: "true", on_failure: { set: { password: "" } } },
          recover: { when: "error != null" },
          idle: { set: { password: "x" } },
        },
      },
    },
  });
  const { call } = await start("job");
  const { step } = await call("attempt");
  await call("idle");
  const offered = async (at) => (await operator.runAt("job", at)).tools.flatMap((one) => (one.hidden ? [] : one.name));

  expect(await offered(1)).toEqual(["enter", "attempt", "idle"]);
  expect(await offered(step)).toEqual(["attempt", "recover", "idle"]);
});

test("the steps of a long run are told rightly, in whatever order they are asked for", async () => {
  const { operator, start } = await shop({
    vars: { count: 0 },
    states: {
      open: { tools: { add: { description: "Add.", max_calls: 1050, set: { count: "${{ vars.count + 1 }}" } } } },
    },
  });
  const { call } = await start("job");
  const steps = [1];
  for (let count = 1; count <= 1050; count++) steps.push((await call("add")).step);
  await operator.freeze("job");

  for (const count of [1050, 499, 1049, 500, 0, 1000, 999, 1050]) {
    const hidden = count === 1050 ? "max_calls is used up" : null;
    expect(await operator.runAt("job", steps[count])).toMatchObject({
      vars: { count },
      tools: [{ name: "add", hidden }],
    });
  }
  expect(await operator.runAt("job", "last")).toMatchObject({ status: "frozen", vars: { count: 1050 } });
});

test("guards are judged on real values, and no answer shows a secret", async () => {
  const secret = "correct-horse";
  const { operator, start } = await shop({
    vars: { password: "" },
    states: {
      open: {
        kind: "handoff",
        tools: {
          sign_in: SHOP.states.browsing.tools.sign_in,
          enter: { description: "Enter.", when: "size(vars.password) == 13" },
          broken: { description: "Broken.", when: "{'a': true}[vars.password]" },
          tell: {
            description: "Tell.",
            input: OPEN,
            approval: { by: "operator", message: "Is it ${{ vars.password }}?" },
          },
          check: {
            by: "operator",
            description: "Check ${{ vars.password }}.",
            when: "size(vars.password) == 13",
            require: [{ that: "false", else: "Not ${{ vars.password }}." }],
          },
        },
      },
    },
  });
  const { call } = await start("job");
  const { step } = await call("sign_in", { password: secret });
  await call("tell", { word: secret });

  const acted = await operator.act("job", "check");
  expect(acted).toMatchObject({ code: "requirement_failed", message: expect.stringMatching(/^Not \[redacted:/) });
  const views = [
    await operator.runAt("job", step),
    await operator.runAt("job", acted.run.step),
    await operator.checkpoint("job", step),
    await operator.now("job"),
  ];
  for (const { tools } of views) {
    expect(tools).toContainEqual({ name: "enter", state: "open", hidden: null });
    expect(tools.find(({ name }) => name === "broken").hidden).toContain("could not be evaluated");
  }
  const rest = [await operator.inbox(), await operator.events("job"), await (await operator.export("job")).text()];
  const { workflow, approvals } = acted.run;
  await operator.deny(approvals[0].id, `Not ${secret}.`);
  const derived = await Promise.all([
    operator.rollbackPlan("job", acted.run.step),
    operator.diagram("job", "now"),
    operator.search({ run: "job" }),
    operator.overview(workflow),
    operator.closure(approvals[0].item),
  ]);
  expect(JSON.stringify([acted, views, rest, derived])).not.toContain(secret);
});

test("the stream resumes from its cursor across broken connections, and misses nothing", async () => {
  const { fetch, operator, start } = await shop();
  const [{ call }, other] = [await start("job"), await start("other")];
  let connections = 0;
  // Each connection breaks after three messages, and every other one is refused.
  const flaky = async (url, init) => {
    if (++connections % 2 === 0) throw new Error("connection refused");
    let left = 3;
    const transform = (chunk, stream) => (left-- > 0 ? stream.enqueue(chunk) : stream.error(new Error("reset")));
    return new Response((await fetch(url, init)).body.pipeThrough(new TransformStream({ transform })));
  };
  const states = [];
  const callBoth = async () => {
    for (let index = 0; index < 5; index++) await Promise.all([call("list_items"), other.call("list_items")]);
  };
  let calling = null;
  const onState = (state) => {
    states.push(state);
    calling ??= callBoth();
  };
  const client = createOperatorClient({ fetch: flaky, baseUrl: "http://localhost" });
  const steps = [];
  for await (const { event } of client.follow({ run: "job", onState })) if (steps.push(event.step) === 5) break;
  await calling;

  expect(steps).toEqual([2, 3, 4, 5, 6]);
  expect(states.slice(0, 4)).toEqual(["live", "reconnecting", "reconnecting", "live"]);
  await expect(operator.follow({ run: "nobody" }).next()).rejects.toMatchObject({ code: "unknown_run" });
});

test("the stream reads only what its reader takes, beats while idle, and lets go when the reader leaves", async () => {
  const timers = new Set();
  let now = Date.now();
  const clock = { now: () => now, after: (_, action) => timers.add(action) && (() => timers.delete(action)) };
  const { ledger, request, start } = await shop(SHOP, { clock });
  const { call } = await start("job");
  const reads = vi.spyOn(ledger, "feedAfter");
  const unwatch = vi.fn();
  vi.spyOn(ledger, "watch").mockReturnValue(unwatch);
  const reader = (await request("stream", { headers: { "last-event-id": "1" } })).body.getReader();
  const next = async () => new TextDecoder().decode((await reader.read()).value);

  expect(await next()).toMatch(/^event: ready\nid: 1\n/);
  await call("list_items");
  expect(reads).not.toHaveBeenCalled();
  expect(await next()).toMatch(/^event: event\nid: 2\ndata: .*"list_items"/);

  const beat = next();
  await expect.poll(() => timers.size).toBe(1);
  now += 10_000;
  for (const ring of timers) ring();
  expect(await beat).toMatch(/^event: heartbeat\nid: 2\n/);
  await reader.cancel();
  expect(unwatch).toHaveBeenCalled();
});

test("a goal is started only in a workflow that the host offers", async () => {
  const goals = { workflows: () => [{ name: "shop", description: "Sells." }], start: vi.fn() };
  const { box, operator, start } = await shop(SHOP, { goals });
  goals.start.mockImplementation(({ run, goal }) => start(run, goal));
  const request = { workflow: "shop", goal: "Buy socks.", run: "socks" };

  expect(await operator.goalWorkflows()).toEqual([{ name: "shop", description: "Sells." }]);
  expect(await operator.startGoal(request)).toMatchObject({ name: "socks", goal: "Buy socks." });
  expect(goals.start).toHaveBeenCalledWith({ ...request, ...localSender("operator:test") });
  const { operator: alone } = await openApi(box.ledgerPath);
  expect(await alone.goalWorkflows()).toEqual([]);
  await expect(alone.startGoal(request)).rejects.toThrow("needs a daemon that hosts the workflow shop");
});

test("a path that the run did not record is never loaded", async () => {
  const withTools = vi.fn();
  const { box, operator, start } = await shop(SHOP, { withTools });
  await start("job");
  const undo = () => operator.rollback("job", { to: 1, writes: "undo" });
  await expect(undo()).rejects.toThrow("no file to load");
  new Database(box.ledgerPath).exec("UPDATE runs SET workflow_path = 'planted.yaml'").close();
  await expect(undo()).rejects.toThrow("changed outside pawl");
  expect(withTools).not.toHaveBeenCalled();
});

test("runs can be read while the ledger takes no writes, though something is due", async () => {
  let now = Date.now();
  const clock = { now: () => now, after: () => () => {} };
  const { box, operator, start } = await shop(
    { states: { open: { after: { "1h": "late" } }, late: { final: "failure" } } },
    { clock },
  );
  await start("job");
  now += 2 * 3_600_000;
  const database = new Database(box.ledgerPath);
  onTestFinished(() => void database.close());

  database.exec("CREATE TRIGGER full BEFORE UPDATE ON runs BEGIN SELECT raise(ABORT, 'read-only'); END");
  expect(await operator.runs()).toMatchObject([{ state: ["open"] }]);
  database.exec("DROP TRIGGER full");
  expect(await operator.runs()).toMatchObject([{ state: ["late"], status: "failed" }]);
});

test("a bad request gets its status and its cause", async () => {
  const { request, start } = await shop();
  await start("job");
  const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
  const cases = [
    ["runs?status=busy", undefined, 400, /status/],
    ["runs?limit=-1", undefined, 400, /limit: expected a whole number/],
    ["runs/job/events?limit=1001", undefined, 400, /limit/],
    ["runs/nobody", undefined, 404, /There is no run nobody/],
    ["runs/%00%", undefined, 404, /There is no run/],
    ["nothing", undefined, 404, /There is no GET/],
    ["runs/job/freeze", "{", 400, /not JSON/],
    ["runs/job/freeze", '{"actor": "someone else"}', 400, /actor/],
    ["runs/job/rollback", '{"to": "1"}', 400, /to: /],
    ["runs/job/resolve", `{"done": true, "result": ${deep}}`, 400, /nested too deeply/],
    ["runs/job/resolve", '{"done": true, "result": [1e999]}', 400, /number that is too large/],
    ["runs/job/act", " ".repeat(18 << 20), 413, /exceeds 17 MiB/],
    ["prune", '{"olderThan": "a while"}', 400, /such as 30d/],
  ];
  for (const [route, body, status, message] of cases) {
    const response = await request(route, { method: body ? "POST" : "GET", body });
    const error = { code: expect.any(String), message: expect.stringMatching(message) };
    expect({ route, status: response.status, ...(await response.json()) }).toMatchObject({ route, status, error });
  }
});

test("an operator's request never takes a run back from a file that was edited meanwhile", async () => {
  const { ledger, operator, host, start } = await shop();
  const { id } = await start("job");
  const edited = await host({ ...SHOP, description: "Edited." });
  const { loadRun } = ledger;
  // The edited file adopts the run after the request has chosen a version, and before it has loaded the run.
  vi.spyOn(ledger, "loadRun").mockImplementationOnce(async () => {
    await (await edited.open(id)).host.status({ used: true });
    return loadRun(id);
  });

  await expect(operator.freeze("job")).rejects.toMatchObject({ code: "workflow_mismatch", hint: "Try again." });
  expect((await operator.freeze("job")).run.status).toBe("frozen");
  const { events } = await operator.events("job");
  expect(events.filter(({ type }) => type === "workflow_changed")).toMatchObject([{ to: edited.workflow.digest }]);
});

test("a run's diagram has its states and moves, and no secret of its guards", async () => {
  const key = ["sk-ant-", "api03-", "Zq7Xw2Lp9K".repeat(9)].join("");
  const { operator, start } = await shop({
    vars: { given: "" },
    states: {
      locked: { tools: { open: { description: "Open.", when: `vars.given == "${key}"`, goto: "done" } } },
      done: { final: "success" },
    },
  });
  await start("job");
  const diagram = await operator.diagram("job");
  expect(diagram.edges).toContainEqual(expect.objectContaining({ from: "locked", to: "done", kind: "call" }));
  expect(JSON.stringify([diagram, await operator.runAt("job", 1)])).not.toContain("Zq7X");
});
