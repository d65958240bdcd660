import fc from "fast-check";
import { defineWorkflow } from "../../src/workflow/index.js";

/** Choices from a seed. */
export function dice(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 1 });
  let state = numbers[0] || 1;
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  const chance = (percent) => below(100) < percent;
  return {
    below,
    chance,
    pick: (options) => options[below(options.length)],
    /** The keys that `make` gives, sometimes. */
    maybe: (percent, make) => (chance(percent) ? make() : {}),
  };
}

const TOOLS = ["s.pay", "s.pay", "s.check", "s.change", "s.note"];
const STATE_CONDITIONS = [
  "vars.ok",
  "vars.ok",
  "!vars.ok",
  "vars.n < 2",
  "vars.n >= 1",
  "vars.cap <= 50",
  "vars.ok || vars.n == 0",
];
const ARGUMENT_CONDITIONS = [
  "args.amount <= 50",
  "args.amount < 100",
  "args.amount <= vars.cap",
  "args.amount in [10, 50]",
];
const CHANGES = [{ ok: true }, { ok: false }, { n: "${{ vars.n + 1 }}" }, { n: 0 }, { ok: false, cap: 100 }];
const RESULT_CHANGES = [{ ok: "${{ result.ok }}" }, { cap: "${{ result.cap }}" }, { list: "${{ result.list }}" }];

const MARKERS = ["s.check", "s.c*", "s.note", "*.*"];

/** Rules about `s.pay` and a mark, with claims that hold of some of them and only just fail of others. */
function randomRules({ chance, pick, maybe }, limit) {
  const paying = () =>
    pick([{ calls: "s.pay" }, { calls: "s.p*" }, { except: "s.c*" }, { calls: "*.pay", effect: "write" }]);
  const when = pick(["marks.m", "marks.m", "marks.m && args.amount > 10", "marks.m || vars.ok"]);
  const that = pick([limit, "!marks.m", `!marks.m || ${limit}`]);
  const rules = [
    { name: "mark", calls: pick(MARKERS), mark: "m" },
    { name: "ask", ...paying(), approval: { when } },
    { name: "limit", ...paying(), require: [{ that, else: "No." }] },
    { name: "ask_again", ...paying(), approval: { by: pick(["user", "operator"]), when: "args.amount > 50" } },
  ].filter((_, index) => chance([100, 70, 60, 25][index]));
  const prove = [
    { ...paying(), if: "marks.m", approved: true },
    { ...paying(), only_when: that },
    { calls: "s.pay", ...maybe(50, () => ({ if: "marks.m" })), only_when: limit },
    { ...paying(), if: pick(["marks.m", "!marks.m"]), at_most: pick([0, 1]) },
  ];
  return { rules, prove };
}

function randomDefinition(seed, shape, hasRules) {
  const { below, chance, pick, maybe } = dice(seed);
  const tops = ["a", "b", "c"].slice(0, shape === "flat" || shape === "mixed" ? 2 + below(2) : 2);
  // One guard that many calls share makes it likely that a claim of it holds, or only just fails to.
  const guard = pick(STATE_CONDITIONS);
  const limit = pick(ARGUMENT_CONDITIONS);

  const call = (targets, isStep) => {
    const use = chance(85) ? pick(TOOLS) : undefined;
    const isGuarded = use === "s.pay" && chance(85);
    const each = isStep && use && chance(25) && { in: pick(["${{ vars.list }}", [10, 70]]), concurrency: 1 + below(2) };
    const change = (changes) => ({
      ...maybe(55, () => ({ set: pick(changes) })),
      ...maybe(40, () => ({ goto: pick(targets) })),
    });
    const own = {
      ...(isGuarded ? { when: guard } : maybe(20, () => ({ when: pick(STATE_CONDITIONS) }))),
      ...change(use && !each ? [...CHANGES, ...RESULT_CHANGES] : CHANGES),
      ...maybe(25, () => ({ max_calls: 1 + below(2) })),
    };
    if (!use) return isStep ? { set: pick(CHANGES), ...own } : { ...own, ...maybe(20, () => ({ by: "operator" })) };
    const effect = pick(["read", "write", "write", undefined]);
    return {
      use,
      ...own,
      ...(effect && { effect }),
      ...(each && { each }),
      ...(isStep && { with: { amount: each ? "${{ item }}" : pick([10, "${{ vars.cap }}"]) } }),
      ...maybe(isGuarded ? 80 : 10, () => ({ require: [{ that: limit, else: "No." }] })),
      ...maybe(12, () => ({ look_up: { fact: { use: pick(["s.check", "s.peek"]) } } })),
      ...maybe(isGuarded ? 45 : 5, () => ({
        approval: { by: "operator", ...maybe(35, () => ({ when: "args.amount > 50" })) },
      })),
      ...maybe(20, () => ({ on_failure: { set: pick(CHANGES), ...maybe(40, () => ({ goto: pick(targets) })) } })),
      ...maybe(12, () => ({ retry: 1, idempotent: true })),
      ...maybe(8, () => ({ failed_when: "result.ok == false" })),
    };
  };

  const leaf = (name, targets, mostTools = 2) => ({
    tools: Object.fromEntries(
      Array.from({ length: 1 + below(mostTools) }, (_, index) => [`${name}_${index}`, call(targets, false)]),
    ),
    ...maybe(25, () => ({ steps: [call(targets.filter((target) => target > name).concat("end"), true)] })),
    ...maybe(25, () => ({
      next: [{ when: pick(STATE_CONDITIONS), goto: pick(targets.filter((target) => target > name).concat("end")) }],
    })),
    ...maybe(15, () => ({ after: { "10m": pick(targets) } })),
    ...maybe(10, () => ({ on_error: pick(targets) })),
    ...maybe(8, () => ({ max_visits: 2 })),
    ...maybe(6, () => ({ allow: [pick(["s.*", "s.p*", "s.change"])] })),
  });

  const nested = (name) => {
    const inner = [`${name}1`, `${name}2`];
    return {
      initial: inner[0],
      states: Object.fromEntries(inner.map((child) => [child, leaf(child, [...inner, ...inner, pick(tops)])])),
      ...maybe(30, () => ({ after: { "1h": pick(tops) } })),
    };
  };
  const regions = (name) => ({
    regions: Object.fromEntries(
      [`${name}x`, `${name}y`].map((region) => [region, leaf(region, [region, pick(tops)], shape === "mixed" ? 2 : 1)]),
    ),
  });
  const minion = (name) => {
    const state = { ...leaf(name, [...tops, "end"]), instructions: "Work.", next: pick(tops.slice(1).concat("end")) };
    if (chance(40)) return { ...state, minion: {} };
    // With no free text in its output, a minion keeps its marks.
    const output = hasRules
      ? { type: "object", properties: { amount: { type: "number" } } }
      : { type: "object", additionalProperties: true };
    const submits = { ...state, output, set: pick(CHANGES) };
    if (chance(40)) return { ...submits, minion: {} };
    // The minions of items can't change the run.
    const tools = Object.entries(state.tools).map(([tool, { set, goto, on_failure, by, ...rest }]) => [tool, rest]);
    const each = { in: pick(["${{ vars.list }}", [10, 70, 50]]), concurrency: 1 + below(2) };
    return { ...submits, tools: Object.fromEntries(tools), minion: { each } };
  };
  const makers = { flat: (name) => leaf(name, [...tops, "end"]), nested, regions, minion };
  const top = (name) => {
    if (shape === "mixed") return pick([makers.flat, ...Object.values(makers)])(name);
    return makers[name === "a" ? shape : "flat"](name);
  };

  const calls = ["s.pay"];
  return {
    pawl: 1,
    name: "random",
    servers: { s: { command: "unused" } },
    models: { m: { provider: "anthropic", model: "unused" } },
    vars: { ok: false, n: 0, cap: 10, list: [10, 50, 70] },
    limits: { refusals_in_a_row: 2, transitions: pick([4, 20, 70]) },
    ...maybe(20, () => ({ on_error: pick(tops) })),
    ...maybe(8, () => ({ invariants: [{ that: "vars.n <= 2", else: "Too many." }] })),
    initial: "a",
    states: { ...Object.fromEntries(tops.map((name) => [name, top(name)])), end: { final: "success" } },
    prove: [
      { calls, only_when: guard },
      { calls, only_when: pick([limit, "args.amount <= 100", "args.amount <= 50"]) },
      pick([
        { calls, only_in: [pick(tops), pick(tops)] },
        { calls, approved: true },
        { calls, only_after: "s.check", ...maybe(60, () => ({ not_since: ["s.change"] })) },
      ]),
      { calls, at_most: 1 + below(2) },
    ],
    ...(hasRules && randomRules({ chance, pick, maybe }, limit)),
  };
}

/**
 * Small valid workflows that use most of the format, each with four claims about the tool `s.pay`. The first state is
 * `flat`, `nested`, or has `regions` or a `minion`; in a `mixed` one, each state may be any of these. With `hasRules`
 * it has rules, and its claims are about those.
 */
export function randomWorkflows(shape, { hasRules = false } = {}) {
  return fc
    .noBias(fc.nat())
    .map((seed) => defineWorkflow(randomDefinition(seed, shape, hasRules), { env: {} }))
    .filter((workflow) => [...workflow.calls.values()].some(({ use }) => use === "s.pay"));
}
