import { afterAll, expect, test } from "vitest";
import { stringify } from "yaml";
import * as z from "zod";
import { openApp } from "../../src/app/open-app.js";
import { openLedger } from "../../src/ledger/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { sandbox } from "../support/sandbox.js";

const DAY_MS = 24 * 60 * 60_000;
const atMost = (most) => [{ that: `args.amount <= ${most}`, else: "Too much." }];
const recorded = {
  pawl: 1,
  name: "bank",
  allow: ["local.bal*"],
  tools: { pay: { use: "local.pay", require: atMost(50) } },
};

const box = sandbox({ onFinished: afterAll });
const ledger = await openLedger(undefined, { env: box.env });
let now = Date.now() - 10 * DAY_MS;
const tool = (effect, input) => ({ description: "A tool.", effect, input: z.object(input), run: () => "Done." });
const { runs } = await openApp({
  workflow: defineWorkflow(recorded),
  ledger,
  clock: { now: () => now, after: () => () => {} },
  tools: { balance: tool("read", {}), pay: tool("write", { from: z.string(), amount: z.number() }) },
});
const start = async () => (await runs.start({ owner: "local", actor: "test" })).host;
const call = (host, name, args = {}) => {
  now += 1000;
  return host.call({ tool: name, arguments: args, actor: "test" });
};
const pay = (host, amount) => call(host, "pay", { from: "ada", amount });

await pay(await start(), 40);
const long = await start();
now += 9 * DAY_MS;
const recent = await start();
await pay(recent, 20);
await pay(recent, 70);
// Only the upstream can tell that it has no such tool, or that an argument is missing.
await call(recent, "balloon");
await call(recent, "pay", { amount: 1 });
await call(long, "balance");
await runs.close();
await ledger.close();

let files = 0;
async function replay(changes, ...flags) {
  const file = box.write(`${++files}.yaml`, stringify({ ...recorded, module: "tools.js", ...changes }));
  const { code, stdout, stderr } = await box.pawl("replay", file, ...flags);
  return { code, stdout, stderr, ...(flags.includes("--json") && JSON.parse(stdout)) };
}
box.write("tools.js", "throw new Error('A replay loads no module.');");

test.concurrent("the same file changes nothing, and only --fail-on-change lets its old refusals pass", async () => {
  const { code, summary, episodes } = await replay({}, "--since", "7d", "--json");
  expect([code, episodes.length]).toEqual([1, 2]);
  expect(summary).toMatchObject({ calls: 5, newlyRefused: 0, newlyAllowed: 0, stillRefused: 1, unknown: 0 });
  const inCi = await replay({}, "--since", "30d", "--fail-on-change");
  expect([inCi.code, inCi.stdout.split("\n")[0]]).toEqual([0, "Of 6 calls: 0 newly refused, 0 newly allowed"]);
});

test.concurrent("a call follows its upstream tool to a new name, a new binding and a new rule", async () => {
  const tools = { send: { use: "local.pay", with: { from: "ada" }, require: atMost(10) } };
  const { code, summary } = await replay({ name: "new", tools }, "--workflow", "bank", "--json", "--fail-on-change");
  expect(code).toBe(1);
  const example = { change: "newlyRefused", call: 0, tool: "send", arguments: { amount: 40 }, message: "Too much." };
  expect(summary).toMatchObject({
    newlyRefused: 2,
    rules: [{ rule: "tools.send.require[0]", line: 11, newlyRefused: 2, stillRefused: 1, examples: [example, {}] }],
  });
});

test.concurrent("a looser rule is named for the calls that it newly allows", async () => {
  const tools = { pay: { use: "local.pay", require: atMost(100) } };
  const { code, stdout } = await replay({ tools }, "--since", "7d", "--fail-on-change");
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^Of 5 calls: 0 newly refused, 1 newly allowed\n\n.* tools.pay.require\[0\] \(.*yaml:9\): 1 call\n/,
  );
  expect(stdout).toContain('with {"from":"ada","amount":70}');
});

test.concurrent("of two tools with one use, a call goes to the one on offer", async () => {
  const states = {
    first: { tools: { deposit: { use: "local.pay", goto: "later" } } },
    later: { tools: { instalment: { use: "local.pay", require: atMost(0) } } },
  };
  const { episodes } = await replay({ tools: {}, initial: "first", states }, "--since", "7d", "--json");
  expect(episodes[1].refused[0]).toMatchObject({ call: 1, tool: "instalment", code: "requirement_failed" });
});

test.concurrent("a name that no run has is pointed out", async () => {
  const { code, stderr } = await replay({ name: "other" }, "--since", "7d");
  expect([code, stderr]).toEqual([0, expect.stringMatching(/no run of "other".*--workflow/)]);
});

test.concurrent("an observed rule is counted for what enforcing it would add, and fails nothing", async () => {
  const rules = (observe) => ({ rules: [{ name: "small", calls: ["local.pay"], require: atMost(30), observe }] });
  const flags = ["--since", "30d", "--json", "--fail-on-change"];
  const [observed, enforced] = await Promise.all([replay(rules(true), ...flags), replay(rules(false), ...flags)]);
  expect([observed.code, enforced.code, enforced.summary.newlyRefused]).toEqual([0, 1, 1]);
  expect(observed.summary).toMatchObject({ newlyRefused: 0, observed: 1 });
  expect(observed.summary.rules).toContainEqual(expect.objectContaining({ rule: "small", line: 13, observed: 1 }));
});

test.concurrent("an observed rule that reads a masked value leaves the verdicts known", async () => {
  const observed = [{ that: "vars.token == 'live'", else: "No.", observe: true }];
  const tools = {
    log_in: { use: "local.log_in", set: { token: `\${{ result }}` } },
    pay: { use: "local.pay", require: observed },
  };
  const calls = [
    { tool: "pay" },
    { tool: "log_in", result: "[redacted:field:abc123]" },
    { tool: "pay" },
    { tool: "pay" },
  ];
  const { summary } = await replay(
    { vars: { token: "" }, tools },
    box.write("masked.jsonl", JSON.stringify({ calls })),
    "--json",
  );
  expect(summary).toMatchObject({ observed: 1, observedUnknown: 2, unknown: 0 });
});
