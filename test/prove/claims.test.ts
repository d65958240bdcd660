import { describe, expect, test } from "vitest";
import { proofOf, proved, violated } from "./proofs.js";

describe("only_when", () => {
  const requiring = (that, more = "") =>
    `tools: { pay: { use: s.pay, require: [{ that: ${JSON.stringify(that)}, else: No. }], ${more} } }`;

  test.each([
    ["args.amount <= 50", "args.amount <= 100"],
    ["args.amount < 50 && args.amount > 0", "!(args.amount >= 50) && args.amount != 0"],
    ["args.amount <= args.cap && args.cap <= 50", "100 > args.amount"],
    ["args.amount >= 0 && args.amount <= 50", "args.amount * 2 + 1 <= 101"],
    ["args.kind in ['a', 'b']", "args.kind != 'c'"],
    ["args.?amount.orValue(0) <= 50", "!has(args.amount) || args.amount <= 50"],
    ["!args.v.?blocked.orValue(false)", "args.v != 'text'"],
    ["args.items.all(i, i.price < 10)", "args.items.all(item, item.price < 10)"],
    ["within(args.path, '/data')", "args.path.within('/data')"],
    ["args.day >= '2025-03'", "'2025' < args.day && args.day != '2024'"],
    ["args.a + args.b <= 100", "args.b + args.a <= 100"],
    ["args.a + args.b <= args.cap && args.cap < 9", "args.cap >= args.b + args.a"],
    ["args.a * args.b + 1 <= 100", "1 + args.b * args.a <= 100"],
    ["within(args.path, '/data/in')", "within(args.path, '/data')"],
    ["!within(args.path, '/data')", "!within(args.path, '/data/in')"],
    ["within(args.path, args.folder) && within(args.folder, '/data')", "within(args.path, '/data')"],
    ["!within(args.path, '/data')", "within(args.path, '/data') == false"],
    ["args.paths.all(p, !within(p, '/data'))", "args.paths.all(path, !path.within('/data'))"],
    ["now.getHours() < 17", "now.getHours() <= 18"],
  ])("%s implies %s", (that, only_when) => proved(requiring(that), { only_when }));

  test.each([
    ["args.amount <= 100", "args.amount <= 50"],
    ["args.amount < 51", "args.amount <= 50"],
    ["args.amount <= args.cap", "args.amount <= 100"],
    ["args.amount * args.count <= 100", "args.count <= 10"],
    ["!args.v.?blocked.orValue(false)", "args.v != null"],
    ["args.day >= '2025'", "args.day > '2025'"],
    ["args.kind != 'c'", "args.kind in ['a', 'b']"],
    ["args.items.exists(i, i.price < 10)", "args.items.all(i, i.price < 10)"],
    ["args.path.startsWith('/data')", "within(args.path, '/data')"],
    ["within(args.path, '/data')", "within(args.path, '/data/in')"],
    ["size(args.note) > 20 && args.to.endsWith('@example.com')", "args.to == 'ann@example.com'"],
    ["true", "now.getHours() < 17"],
  ])("%s does not imply %s", (that, only_when) => violated(requiring(that), { only_when }, only_when));

  test("text and lists are not taken to add up the same either way round", () => {
    for (const whole of ["'xy'", "['x', 'y']"]) {
      const proof = proofOf(requiring(`args.a + args.b == ${whole}`), { only_when: `args.b + args.a == ${whole}` });
      expect(proof.verdict).not.toBe("proved");
    }
  });

  test("a path that within can't place stops a step, passes an edge and reaches an approval, but breaks a claim", () => {
    const step = (when) => `
      vars: { path: "\${LIMIT}" }
      initial: a
      states: { a: { steps: [{ use: s.pay, when: "${when}" }] } }`;
    const edge = (when) => `
      vars: { path: "\${LIMIT}" }
      initial: a
      states: { a: { next: [{ when: "${when}", goto: b }] }, b: { steps: [{ use: s.pay }] } }`;
    for (const inside of ["within(vars.path, '/data')", "[vars.path].all(p, within(p, '/data'))"]) {
      proved(step(inside), { only_when: inside });
      proved(step(`!${inside}`), { only_when: `!${inside}` });
      violated(edge(`!${inside}`), { only_when: `!${inside}` });
    }
    const asking = `tools: { pay: { use: s.pay, approval: { when: "within(args.path, '/data')" } } }`;
    violated(asking, { only_when: "within(args.path, '/data') || !within(args.path, '/data')" }, "A person approves");
  });

  test("a schema's bounds count, and a story's arguments fit the schema", () => {
    const yaml = `tools: { pay: { use: s.pay, input: { type: object, required: [amount, to],
      properties: { amount: { type: number, maximum: 50 }, to: { type: string, format: email } } } } }`;
    proved(yaml, { only_when: "args.amount <= 50" });
    violated(yaml, { only_when: "args.amount <= 20" }, "ann@example.com");
  });

  test("a fact about an argument goes with it into a variable", () => {
    const yaml = `
      vars: { amount: 0 }
      tools:
        quote: { use: s.quote, require: [{ that: args.amount <= 50, else: No. }], set: { amount: "\${{ args.amount }}" } }
        pay: { use: s.pay, with: { amount: "\${{ vars.amount }}" } }`;
    proved(yaml, { only_when: "args.amount <= 50" });
    violated(yaml, { only_when: "args.amount <= 49" });
  });

  test("a variable from the environment may be anything", () => {
    const yaml = (limit) => `{ vars: { limit: "${limit}" }, tools: { pay: { use: s.pay } } }`;
    proved(yaml("low"), { only_when: "vars.limit == 'low'" });
    violated(yaml("${LIMIT}"), { only_when: "vars.limit == 'low'" }, "The environment gives");
  });

  test("a retry is judged when it goes out", () => {
    const yaml = (guard, retry) => `
      vars: { open: true }
      tools: { pay: { use: s.pay, effect: read, ${guard}, retry: ${retry} }, close: { set: { open: false } } }`;
    const [required, claim] = ["require: [{ that: vars.open, else: No. }]", { only_when: "vars.open" }];
    proved(yaml(required, 0), claim);
    violated(yaml(required, 1), claim, "tried again");
    // The gate asks `when` again before a retry.
    proved(yaml("when: vars.open", 1), claim);
  });

  test("another region can change a variable between the items of a read, and not of a write", () => {
    const yaml = (effect, list) => `
      vars: { open: true, list: [1, 2] }
      initial: both
      states:
        both:
          regions:
            closing: { steps: [{ use: s.wait, effect: read, set: { open: false } }] }
            paying: { steps: [{ use: s.pay, effect: ${effect}, when: vars.open, each: { in: ${list}, concurrency: 1 } }] }`;
    for (const list of ["[1, 2]", '"${{ vars.list }}"']) {
      proved(yaml("write", list), { only_when: "vars.open" });
      violated(yaml("read", list), { only_when: "vars.open" }, "open is false");
    }
  });

  test("on_failure is reached without the requirements, when the tool is gone", () => {
    const yaml = `
      vars: { tried: false }
      tools:
        first: { use: s.first, require: [{ that: "false", else: No. }], on_failure: { set: { tried: true } } }
        pay: { use: s.pay }`;
    violated(yaml, { only_when: "!vars.tried" }, "s.first is not on its server");
  });
});

test("not_since counts from when the upstream was asked, and not from when the run took its answer", () => {
  const yaml = `
    vars: { checked: false }
    initial: both
    states:
      both:
        regions:
          x: { steps: [{ use: s.check, effect: read, set: { checked: true } }] }
          y: { steps: [{ use: s.change, effect: write, set: { checked: false } }] }
        next: [{ when: vars.checked, goto: paying }]
      paying: { tools: { pay: { use: s.pay } } }`;
  proved(yaml, { only_after: "s.check" });
  violated(yaml, { only_after: "s.check", not_since: ["s.change"] });
});

describe("at_most", () => {
  const counted = (most) => `
    vars: { refunds: 0 }
    tools: { pay: { use: s.pay, when: vars.refunds < ${most}, set: { refunds: "\${{ vars.refunds + 1 }}" } } }`;

  test("a counter caps calls", () => {
    proved(counted(2), { at_most: 2 });
    proved(counted(12), { at_most: 12 });
    violated(counted(3), { at_most: 2 }, "refunds is 3");
  });

  const reading = (call, state) => `
    vars: { n: 0 }
    invariants: [{ that: vars.n < 5, else: No. }]
    initial: a
    states:
      a: { tools: { pay: { use: s.pay, effect: read, goto: b, ${call} } }, ${state} }
      b: { final: success }`;

  test.each([
    'set: { n: "${{ result.n }}" }',
    "set: { n: 5 }",
    'show: "${{ result.text }}"',
    "output: { type: object, required: [id] }",
    "failed_when: result.failed",
  ])("a read counts though the run can't use its result: %s", (call) => {
    violated(reading(call, "on_error: a"), { at_most: 1 }, "The state a fails");
    proved(reading(call, "on_error: b"), { at_most: 1 });
  });

  test("a result that failed_when calls a failure does not count", () => {
    proved(reading(`failed_when: "result == 'busy'"`, "on_error: a"), { at_most: 1 });
  });

  test("an item counts though its result misfits", () => {
    const step = "{ use: s.pay, effect: read, each: { in: [1, 2] }, output: { not: {} } }";
    violated(`{ initial: a, states: { a: { steps: [${step}] } } }`, { at_most: 1 });
  });

  test("a counter that another tool resets does not", () => {
    violated(counted(2).replace("tools: {", "tools: { reset: { set: { refunds: 0 } },"), { at_most: 2 }, "calls reset");
  });

  test("max_calls caps calls, added up over the tools that share an upstream", () => {
    const yaml = "tools: { a: { use: s.pay, max_calls: 2 }, b: { use: s.pay, max_calls: 1 } }";
    proved(yaml, { at_most: 3 });
    violated(yaml, { at_most: 2 });
  });

  test("a step counts once for each item", () => {
    const yaml = (more) => `
      vars: { list: [] }
      initial: ask
      states:
        ask: { tools: { ask: { use: s.ask, set: { list: "\${{ result }}" }, goto: pay } } }
        pay: { steps: [{ use: s.pay, effect: write, each: { in: "\${{ vars.list }}" }, ${more} }] }`;
    violated(yaml(""), { at_most: 3 });
    proved(yaml("when: size(vars.list) <= 3"), { at_most: 3 });
  });

  test("a limit that only a long run reaches is not passed over", () => {
    const yaml = `
      initial: work
      states:
        work: { tools: { again: { goto: work }, pay: { use: s.pay, effect: write, goto: paid } } }
        paid: { next: done, on_error: work }
        done: { final: success }`;
    expect(proofOf(yaml, { at_most: 1 })).toMatchObject({
      verdict: "unknown",
      reason: expect.stringContaining("limit of 1000 transitions"),
    });
    violated(`${yaml}\n      limits: { transitions: 2 }`, { at_most: 1 }, "calls again");
  });
});

describe("only_after", () => {
  const yaml = (change) => `
    vars: { ok: false }
    tools:
      check: { use: s.check, set: { ok: true } }
      change: { use: s.change, effect: write, ${change} }
      pay: { use: s.pay, effect: write, when: vars.ok }`;
  const claim = { only_after: "s.check", not_since: ["s.change"] };

  test("a flag shows that a tool has succeeded", () => proved(yaml(""), { only_after: "s.check" }));

  test("a later tool must reset the flag, also when it fails", () => {
    violated(yaml(""), claim, "calls change");
    violated(yaml("set: { ok: false }"), claim, "s.change reports an error");
    proved(yaml("set: { ok: false }, on_failure: { set: { ok: false } }"), claim);
  });

  test("a look-up counts", () =>
    proved("tools: { pay: { use: s.pay, look_up: { fact: { use: s.check } } } }", { only_after: "s.check" }));
});

describe("approved", () => {
  const yaml = (when, more = "") =>
    `tools: { pay: { use: s.pay, approval: { by: operator, when: ${when} }, ${more} } }`;

  test("a conditional approval leaves the other calls unapproved", () => {
    proved(yaml('"true"'), { approved: true });
    violated(yaml("args.amount > 50"), { approved: true }, "no person has approved");
    proved(yaml("args.amount > 50", "require: [{ that: args.amount >= 100, else: No. }]"), { approved: true });
  });

  test("a decision that a timer overtakes is no way to go on", () => {
    const yaml = `
      initial: a
      states: { a: { after: { 1m: b }, steps: [{ use: s.pay, approval: { by: operator } }] }, b: { final: failure } }`;
    proved(yaml, { approved: true });
  });

  test("a story goes through the approvals on its way", () => {
    violated(yaml('"true"', "look_up: { fact: { use: s.check } }"), { at_most: 1 }, "A person approves it");
    violated(
      "{ initial: a, states: { a: { steps: [{ use: s.pay, approval: { by: operator } }] } } }",
      { at_most: 0 },
      "A person approves s.pay",
    );
  });
});

describe("only_in", () => {
  const yaml = (other) =>
    `{ initial: a, states: { a: { tools: { go: { goto: b } }, ${other} }, b: { allow: [s.pay] }, c: { allow: [s.pay] } } }`;
  const claim = { only_in: ["b"] };

  test("every way to a tool counts", () => {
    proved(yaml(""), claim);
    violated(yaml("allow: [s.p*]"), claim, "sent in a");
    violated(yaml("steps: [{ look_up: { fact: { use: s.pay } } }]"), claim, "sent in a");
    violated(yaml("after: { 10m: c }"), claim, "A deadline of a passes");
    violated(yaml("on_error: c"), claim, "50 calls in a row");
    violated(yaml("next: [{ keywords: [money back], goto: c }]"), claim, "money back");
    violated(`{ notify: { use: s.pay }, ${yaml("kind: handoff").slice(1)}`, claim, "sent in a");
  });

  test("a glob does not take in a guarded tool", () => {
    proved(
      "{ allow: [s.*], initial: a, states: { a: { tools: { go: { goto: b } } }, b: { tools: { pay: { use: s.pay } } } } }",
      claim,
    );
  });
});

describe("unknown", () => {
  test("a search that outgrows its bounds says so", () => {
    const yaml = `{ vars: { n: 0 }, tools: { pay: { use: s.pay, when: vars.n < 40, set: { n: "\${{ vars.n + 1 }}" } } } }`;
    const claim = { only_when: "vars.n < 40" };
    expect(proofOf(yaml, claim, { situations: 5 }).reason).toContain("more than 5 different situations");
    expect(proofOf(yaml, claim, { timeoutMs: 0 }).reason).toContain("time ran out");
  });

  test("an argument that is bound before a look-up is not taken to have the time after it", () => {
    const late = "now > timestamp('2031-01-01T00:00:00Z')";
    const yaml = `tools: { pay: { use: s.pay, with: { late: "\${{ ${late} }}" }, look_up: { order: { use: s.get } },
      require: [{ that: "${late}", else: No. }] } }`;
    expect(proofOf(yaml, { only_when: "args.late" })).toMatchObject({
      verdict: "unknown",
      reason: expect.stringContaining("moves on during its look-ups"),
    });
  });

  test("a breach that no values bring about is not called a violation", () => {
    const yaml = `tools: { pay: { use: s.pay, effect: read, require: [{ that: "args.name.startsWith('ab')", else: No. }] } }`;
    expect(proofOf(yaml, { only_when: "args.name.startsWith('a')" })).toMatchObject({
      verdict: "unknown",
      path: [],
      reason: expect.stringContaining("no values were found"),
    });
  });
});
