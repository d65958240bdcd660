import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadRules } from "../../src/analysis/load-rules.js";
import { Replayer, replayLines, Summary } from "../../src/analysis/replay/index.js";
import { containsMask } from "../../src/redact/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { inProject, PRONTO, sandbox } from "../support/sandbox.js";

const DESK = inProject("test/scenarios/desk.yaml");
const desk = await loadRules(DESK);
const pronto = await loadRules(PRONTO);
const MASK = "[redacted:field:abc123]";

const shop = defineWorkflow({
  pawl: 1,
  name: "shop",
  servers: { shop: { command: "never-started" } },
  vars: { token: "" },
  limits: { refusals_in_a_row: 2 },
  allow: ["shop.get_*", "shop.note"],
  tools: {
    think: { use: "shop.think", effect: "read" },
    log_in: { use: "shop.log_in", effect: "read", set: { token: `\${{ result.token }}` } },
    pay: { use: "shop.pay", require: [{ that: "vars.token.startsWith('live')", else: "Log in." }] },
    cancel: {
      use: "shop.cancel",
      look_up: { order: { use: "shop.get_order", with: { id: `\${{ args.id }}` } } },
      require: [{ that: "order.status == 'pending' && !has(args.force)", else: "Not pending." }],
    },
  },
});

const call = (tool, args = {}, result = "ok") => ({ tool, arguments: args, result });
const order = (status, more = {}) => call("get_order", { id: 1 }, JSON.stringify({ status, ...more }));
const cancel = call("cancel", { id: 1 });

async function replayChunks(workflow, chunks) {
  const lines = replayLines(new Replayer(workflow, containsMask), Readable.from(chunks), { name: "in", now: 0 });
  const all = [];
  for await (const verdicts of lines) all.push(verdicts);
  return all;
}

async function verdicts(workflow, calls, more = {}) {
  const [{ refused, unknown }] = await replayChunks(workflow, [Buffer.from(JSON.stringify({ calls, ...more }))]);
  return { refused: refused.map((refusal) => refusal.call), unknown };
}

describe("a look-up", () => {
  test.each([
    ["is answered by the same recorded call", [order("pending"), cancel], [], []],
    ["refuses on what that call returned", [order("pending"), order("shipped"), cancel], [2], []],
    ["is unknown without such a call", [call("get_order", { id: 2 }, "{}"), cancel], [], [1]],
    ["is unknown after a write", [order("pending"), cancel, cancel], [], [2]],
    ["is unknown after a tool that may write", [order("pending"), call("note"), cancel], [], [2]],
    ["is unknown after a write that is unknown", [order("pending"), call("cancel", { id: 2 }), cancel], [], [1, 2]],
    ["outlasts a read", [order("pending"), call("think"), cancel], [], []],
    ["outlasts a refused write", [order("pending"), call("cancel", { id: 1, force: true }), cancel], [1], []],
    ["is unknown when the guard reads a masked field", [order(MASK), cancel], [], [1]],
    ["holds when another field is masked", [order("shipped", { card: MASK }), cancel], [1], []],
  ])("%s", async (_, calls, refused, unknown) => {
    expect(await verdicts(shop, calls)).toEqual({ refused, unknown });
  });
});

test("masked arguments make a verdict unknown, and so does a masked variable", async () => {
  const calls = [call("pay"), call("log_in", { password: MASK }, { token: MASK }), call("pay"), call("think")];
  expect(await verdicts(shop, calls)).toEqual({ refused: [0], unknown: [1, 2] });
});

test("refused calls count towards no limit", async () => {
  const hidden = call("delete_all");
  expect((await verdicts(shop, [hidden, hidden, hidden, hidden, call("get_x")])).refused).toEqual([0, 1, 2, 3]);
});

test("the summary has one entry for a rule that can't be evaluated, whatever each call lacked", async () => {
  const rule = (that) => ({ that, else: "No." });
  const tools = { t: { use: "local.t", require: [rule("vars.a[args.id]"), rule("vars.b[args.id]")] } };
  const workflow = defineWorkflow({ pawl: 1, name: "t", vars: { a: { both: true }, b: {} }, tools });
  const calls = ["x", "y", "both"].map((id) => call("t", { id }));
  const summary = new Summary();
  summary.add((await replayChunks(workflow, [Buffer.from(JSON.stringify({ calls }))]))[0]);
  expect(summary.groups.map(({ first, tally }) => [first.cause, tally.count])).toEqual([
    ['vars.a has no key "x"', 2],
    ['vars.b has no key "both"', 1],
  ]);
});

describe("in a workflow with states", () => {
  const serving = [call("identify", {}, { id: "ada" }), call("get_profile", { id: "ada" }, { tier: "gold" })];

  test("invalid submissions use up no attempts", async () => {
    const calls = [...serving, call("sum_up"), call("submit"), call("submit"), call("submit", { note: "Done." })];
    expect(await verdicts(desk, calls)).toEqual({ refused: [1, 3, 4], unknown: [] });
  });

  test("a recorded call is taken to have had its approval", async () => {
    const large = call("get_order", { id: "A" }, { customer: "ada", total: 500 });
    const calls = [...serving, large, call("refund", { order: "A" }), call("sum_up")];
    expect(await verdicts(desk, calls)).toEqual({ refused: [1, 2], unknown: [] });
  });

  test("timers follow the times of the calls", async () => {
    const late = { ...call("identify"), time: "2030-01-01T00:11:00Z" };
    expect(await verdicts(desk, [late], { time: "2030-01-01T00:00:00Z" })).toEqual({ refused: [0], unknown: [] });
  });

  const verify = call("verify_email", { email: "a@b.c" }, { verified: true });

  test("a step takes its answer from the record", async () => {
    const customer = call("get_customer", { email: "a@b.c" }, { churn_risk_score: 10, order_total: 5 });
    const calls = [verify, customer, call("approve_full"), call("offer_credit")];
    expect(await verdicts(pronto, calls, { goal: "refund" })).toEqual({ refused: [1, 2], unknown: [] });
  });

  test("after a step without an answer, only tools that no state has are judged", async () => {
    const calls = [verify, call("approve_full"), call("process_refund")];
    expect(await verdicts(pronto, calls, { goal: "refund" })).toEqual({ refused: [2], unknown: [1] });
  });
});

describe("a file", () => {
  const line = (id) => JSON.stringify({ id, model: "any", calls: [call("päy")] });

  test("reads the same with a byte order mark, CRLF and blank lines, however it arrives", async () => {
    const clean = await replayChunks(shop, [Buffer.from(`${line("é")}\n${line(2)}\n`)]);
    const bytes = Buffer.from(`\ufeff${line("é")}\r\n\r\n \t\n${line(2)}`);
    expect(clean.map(({ id }) => id)).toEqual(["é", 2]);
    await fc.assert(
      fc.asyncProperty(fc.nat(bytes.length), async (cut) => {
        expect(await replayChunks(shop, [bytes.subarray(0, cut), bytes.subarray(cut)])).toEqual(clean);
      }),
      { seed: 5, numRuns: 40 },
    );
  });

  test.each([
    ["{", "it is not JSON"],
    ["[]", "the episode must be a mapping"],
    ['{"id": 1}', 'the episode needs the key "calls"'],
    ['{"calls": [{"name": "x"}]}', 'calls[0] needs the key "tool"'],
    ['{"calls": [{"tool": 1}]}', "in calls[0], tool must be a text"],
    ['{"calls": [], "vars": {"x": 1}}', "The workflow has no variable x"],
    ["[".repeat(9000) + "]".repeat(9000), "it is nested deeper"],
    [Buffer.from([0xff]), "it is not UTF-8"],
  ])("has its bad line %# named by number", async (bad, why) => {
    const chunks = [Buffer.from(`${line(1)}\n\n`), Buffer.from(bad)];
    await expect(replayChunks(shop, chunks)).rejects.toThrow(`in, line 3: ${why}`);
  });

  test("is refused when a line never ends", async () => {
    const block = Buffer.alloc(1 << 20, " ");
    const endless = (function* () {
      for (;;) yield block;
    })();
    await expect(replayChunks(shop, endless)).rejects.toThrow("in, line 1: it is longer than 64 MiB");
  });
});

describe.concurrent("pawl replay", () => {
  const input = `${JSON.stringify({ id: "a\u001b[2J", calls: [call("search_help"), call("refund"), call("refund")] })}\n`;

  test("prints each refusal as JSON, and exits 1", async ({ onTestFinished }) => {
    const { pawl, write } = sandbox({ onFinished: onTestFinished });
    const { code, stdout } = await pawl("replay", DESK, write("in.jsonl", input), "--json");
    const refusal = { tool: "refund", code: "not_offered", message: '"refund" is not on offer now.' };
    const refused = [1, 2].map((number) => ({ call: number, ...refusal }));
    expect({ code, ...JSON.parse(stdout) }).toEqual({
      code: 1,
      summary: expect.objectContaining({ calls: 3, newlyRefused: 2, newlyAllowed: 0, unknown: 0 }),
      episodes: [{ id: "a\u001b[2J", refused, unknown: [] }],
    });
  });

  test("sums up by rule for people, and keeps an id from acting on the terminal", async ({ onTestFinished }) => {
    const { stdout } = await sandbox({ onFinished: onTestFinished }).pawl("replay", DESK, "-", { input });
    expect(stdout).toContain("2  refund  not_offered");
    expect(stdout).toContain("a\\u001b[2J call 1");
    expect(stdout).toContain("1 episode, 3 calls: 2 refused in 1 episode, 0 unknown");
  });

  test("judges nothing by a variable that the environment did not set, and warns of that and of an empty file", async ({
    onTestFinished,
  }) => {
    const { pawl, workflow, write } = sandbox({ onFinished: onTestFinished });
    const tools = { save: { use: "up.save", require: [{ that: "within(args.path, vars.root)", else: "Outside." }] } };
    const file = workflow({ vars: { root: "${PAWL_UNSET}" }, states: { a: { tools } } });
    const calls = [call("save", { path: "/a/b" })];
    write("in.jsonl", [{ calls }, { calls, vars: { root: "/a" } }].map((one) => JSON.stringify(one)).join("\n"));
    const { code, stdout, stderr } = await pawl("replay", file, "in.jsonl", "-", "--json", { input: "" });
    expect(JSON.parse(stdout).episodes).toMatchObject([
      { refused: [], unknown: [0] },
      { refused: [], unknown: [] },
    ]);
    expect(stderr).toMatch(/^warning: - holds no episode.\nwarning: vars.root needs an environment variable .*\n$/);
    expect(code).toBe(0);
  });

  test("exits 2 on a file that is not there", async ({ onTestFinished }) => {
    const { code, stderr } = await sandbox({ onFinished: onTestFinished }).pawl("replay", DESK, "gone.jsonl");
    expect([code, stderr]).toEqual([2, expect.stringContaining("Can't read gone.jsonl")]);
  });
});
