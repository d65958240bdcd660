import { expect, test } from "vitest";
import { scripted } from "../support/scripted.js";

const object = (properties) => ({ type: "object", properties });
const money = object({ amount: { maximum: 100 } });
const listed = [
  { name: "open" },
  { name: "both", inputSchema: object({ row: object({ id: {}, ID: {} }) }) },
  {
    name: "typed",
    inputSchema: {
      ...object({ refund: { anyOf: [{ $ref: "#/$defs/money" }] }, lines: { items: money }, env: { type: "object" } }),
      $defs: { money },
    },
  },
];
const rule = (that, more) => ({ use: "up.open", require: [{ that, else: "No." }], ...more });
const tools = {
  nested: rule("args.refund.amount <= 100"),
  lone: rule("args.?amount.orValue(0) <= 100 && !has(args.skip) && !('maß' in args)"),
  loop: rule("args.lines.filter(l, true).map(l, l.price).all(p, p.amount <= 100)"),
  named: rule("refund.amount <= 100", { let: { refund: "${{ args.refund }}" } }),
  moved: rule("args.refund.amount <= 100", { with: { refund: "${{ args.draft.put('currency', 'EUR') }}" } }),
  bound: { use: "up.open", with: { account: "mine" } },
  narrowed: { use: "up.typed", input: object({ refund: { type: "object" } }) },
  keep: { input: object({ draft: {} }), set: { draft: "${{ args.draft }}" } },
  later: rule("!has(vars.draft.force)"),
};

test("a name that differs only in case from a declared, bound or read one is refused", async () => {
  const { connect, file } = scripted(listed, { allow: ["up.typed", "up.both"], tools }, { vars: { draft: {} } });
  const agent = await connect(file);
  const twins = { amount: 5, Amount: 5000 };
  for (const [tool, args] of [
    ["nested", { refund: twins }],
    ["nested", { refund: { amount: 5 }, REFUND: { amount: 5000 } }],
    ["lone", { Amount: 5000 }],
    ["lone", { "ſ\u212Aip": true }],
    ["lone", { MAẞ: true }],
    ["loop", { lines: [{ price: { amount: 1 } }, { price: twins }] }],
    ["named", { refund: twins }],
    ["moved", { draft: twins }],
    ["moved", { draft: { amount: 1, Currency: "BTC" } }],
    ["bound", { Account: "theirs" }],
    ["narrowed", { refund: twins }],
    ["keep", { draft: { Force: true } }],
    ["typed", { refund: { AMOUNT: 5000 } }],
    ["typed", { lines: [twins] }],
  ]) {
    expect.soft((await agent.call(tool, args)).code, `${tool} ${JSON.stringify(args)}`).toBe("invalid_arguments");
  }
  expect((await agent.call("typed", { lines: [twins] })).text).toContain('lines[0].Amount must be spelt "amount"');

  for (const [tool, args] of [
    ["typed", { env: { path: "a", PATH: "b", Amount: 1 } }],
    ["both", { row: { id: 1, ID: 2 } }],
    ["nested", { refund: { amount: 5 }, Amount: 1 }],
  ]) {
    expect.soft((await agent.call(tool, args)).outcome, tool).toBe("success");
  }
});

test("pawl_call refuses arguments that lie beside its own, and ignores a needless run", async () => {
  const { connect, file } = scripted(listed, { allow: ["up.open"] });
  const agent = await connect(file, { flags: ["--tools", "hybrid"] });
  for (const more of [{}, { arguments: { limit: 1 } }]) {
    expect(await agent.call("pawl_call", { tool: "open", filter: "old", ...more })).toMatchObject({
      code: "invalid_arguments",
      text: expect.stringContaining('{"tool": "open", "arguments": {"filter": …}}'),
    });
  }
  expect((await agent.call("pawl_call", { tool: "open", run: "x", arguments: { a: 1 } })).text).toBe('{"a":1}');
});
