import { defineWorkflow } from "../../../src/workflow/index.js";

export const PASSWORD = ["correct", "horse", "battery"].join("-");
export const TIMER_MS = 6000;

const upstreamTool = (name, readOnlyHint) => [
  name,
  { name, inputSchema: { type: "object", additionalProperties: true }, annotations: { readOnlyHint } },
];
export const READS = ["look", "count"];
const WRITES = ["pay", "refund", "ship", "gift", "label", "reverse", "page"];
export const CATALOG = new Map([
  [
    "bank",
    {
      tools: new Map([
        ...READS.map((name) => upstreamTool(name, true)),
        ...WRITES.map((name) => upstreamTool(name, false)),
      ]),
    },
  ],
]);

// Each `ref` names one effect that is meant to happen once. A gift has none, so that two runs can ask for the same.
const undo = { use: "bank.reverse", with: { of: "${{ args.ref }}" } };
const ofOrder = (part) => ({ ref: `\${{ goal }}/\${{ vars.order }}/${part}` });
const pay = {
  use: "bank.pay",
  timeout: "8s",
  output: { type: "object", required: ["receipt"] },
  set: { paid: "${{ vars.paid + 1 }}" },
  undo,
};
const label = { use: "bank.label", idempotent: true, retry: 2, timeout: "3s" };
const gift = { use: "bank.gift", timeout: "8s" };
const approval = { by: "operator", wait: "2s", expires: "20s" };
const count = { use: "bank.count", retry: 1, timeout: "3s", set: { counted: "${{ result.receipt }}" } };
const lookUp = { look_up: { seen: { use: "bank.look" } }, require: [{ that: "has(seen.receipt)", else: "Unseen." }] };
const each = (items) => ({ each: { in: items, concurrency: 2, timeout: "8s" } });
const order = { set: { order: "${{ vars.order + 1 }}" }, goto: "fulfilling" };
const timer = { [`${TIMER_MS}ms`]: "open" };

const SHAPES = {
  desk: {
    open: {
      tools: {
        pay,
        count,
        gift,
        label,
        review: { goto: "reviewing" },
        checked_pay: { ...pay, ...lookUp, goto: "reviewing" },
      },
    },
    reviewing: {
      after: timer,
      tools: { count, refund: { use: "bank.refund", timeout: "8s", approval, max_calls: 2, undo, goto: "open" } },
    },
  },
  pipeline: {
    open: { tools: { order, gift, pay_for_order: { ...pay, set: { ...pay.set, ...order.set }, goto: "fulfilling" } } },
    fulfilling: {
      steps: [
        count,
        { use: "bank.ship", ...each(["a", "b", "c"]), with: ofOrder("${{ item }}"), undo },
        { use: "bank.gift", when: "vars.order > 1", ...each(["cy", "ann", "bob"]), with: { to: "${{ item }}" } },
        { ...label, ...lookUp, with: ofOrder("label") },
        { use: "bank.refund", timeout: "8s", with: ofOrder("refund"), approval, undo },
      ],
      next: "open",
    },
  },
  minions: {
    open: { tools: { order, pay } },
    fulfilling: {
      minion: { model: "simulated", max_turns: 4, each: { in: ["a", "b"], concurrency: 2 } },
      instructions: "Ship the item.",
      tools: { ship: { use: "bank.ship", timeout: "8s", with: ofOrder("${{ item }}") } },
      output: { type: "object", properties: { shipped: { type: "boolean" } } },
      next: "open",
    },
  },
  regions: {
    open: { tools: { order, pay } },
    fulfilling: {
      on_done: "open",
      regions: {
        warehouse: {
          initial: "shipping",
          states: {
            shipping: {
              steps: [
                { use: "bank.look", ...each([1, 2, 3]), with: { shelf: "${{ item }}" } },
                { use: "bank.ship", ...each(["a", "b"]), with: ofOrder("${{ item }}"), undo },
              ],
              next: "shipped",
            },
            shipped: { final: "success" },
          },
        },
        accounts: {
          initial: "reviewing",
          states: {
            reviewing: {
              steps: [count, { ...label, with: ofOrder("label") }],
              after: { [`${TIMER_MS}ms`]: "reviewed" },
              tools: { count, settle: { ...pay, goto: "reviewed" } },
            },
            reviewed: { final: "success" },
          },
        },
      },
    },
  },
};

/** The states in which each guarded write may go out, kept apart from the rules that are under test. */
export const ALLOWED_IN = {
  desk: { "bank.pay": ["open"], "bank.refund": ["reviewing"] },
  pipeline: { "bank.pay": ["open"], "bank.ship": ["fulfilling"], "bank.refund": ["fulfilling"] },
  minions: { "bank.pay": ["open"], "bank.ship": ["fulfilling"] },
  regions: { "bank.pay": ["open", "reviewing"], "bank.ship": ["shipping"] },
};

/** Each call spends 0.1, so `most` calls fit. */
export const QUOTAS = [
  { name: "payments", calls: ["bank.pay", "bank.refund"], most: 2 },
  { name: "parcels", calls: ["bank.ship", "bank.gift", "bank.pay"], most: 3, withinMs: 10_000 },
];
const QUOTA_RULES = QUOTAS.map(({ name, calls, most, withinMs }) => ({
  name,
  calls,
  quota: { amount: 0.1, max: most / 10, ...(withinMs && { within: `${withinMs}ms` }) },
}));

export const WORKFLOWS = workflowsWith({});
/** `treat` is on offer in every state, so that new runs can race for a quota. */
export const QUOTA_WORKFLOWS = workflowsWith({}, { rules: QUOTA_RULES, tools: { treat: gift } });
/** Their runs are just large enough to be stored as a body and patches. */
export const LARGE_WORKFLOWS = workflowsWith({ ballast: "and so on ".repeat(420) });

/** Every shape, in two versions that differ by a harmless edit. */
function workflowsWith(vars, moreKeys = {}) {
  return Object.entries(SHAPES).map(([name, states]) =>
    ["As first written.", "As edited."].map((description) =>
      defineWorkflow({
        pawl: 1,
        name,
        description,
        servers: { bank: { command: "simulated" } },
        models: { simulated: { provider: "openai-compatible", url: "http://127.0.0.1/v1", model: "simulated" } },
        vars: { paid: 0, order: 0, counted: 0, ...vars },
        limits: { answer_within: "5s" },
        notify: { use: "bank.page", with: { reason: "${{ result.reason }}" } },
        allow: ["bank.look"],
        ...moreKeys,
        on_error: "open",
        initial: "open",
        states,
      }),
    ),
  );
}
