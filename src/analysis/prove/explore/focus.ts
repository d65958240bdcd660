import { closure } from "../../../common/collections.js";
import type { Json } from "../../../common/json.js";
import { propertiesOf } from "../../../workflow/arguments.js";
import { readsWhole } from "../../../workflow/expressions/ast.js";
import {
  type Bindings,
  type Call,
  type Claim,
  type Expression,
  fieldsRead,
  picks,
  usesOf,
  type Workflow,
  walk,
} from "../../../workflow/index.js";
import { toolsIn } from "../monitor.js";

/** What an exploration follows exactly. All else may be anything, which is sound and makes for fewer situations. */
export interface Focus {
  /** Variables, and `GOAL`. */
  readonly names: ReadonlySet<string>;
  /** Whether what other variables are set to is not even evaluated. That is fastest, but gives a story no values. */
  readonly isBlind?: boolean;
  /** Whether to follow the counter with this key and limit. */
  readonly counts: (key: string, limit: number) => boolean;
  /** How far from zero the number in a variable is worth following one by one. */
  reach(name: string): number;
  /** Every number that the file mentions, ascending. */
  readonly landmarks: readonly number[];
}

/** No variable can have this name in an expression. */
export const GOAL = "(goal)";
const GREATEST_EXACT_LIMIT = 64;

/** What the claim itself reads; then what guards the claimed calls too; then all that any rule reads. */
export function focusesFor(workflow: Workflow, claim: Claim): { least: Focus; narrow: Focus; wide: Focus } {
  const calls = [...workflow.calls.values()];
  const tools = toolsIn(claim);
  const near = calls.filter((call) => usesOf(call).some((use) => tools.includes(use)));
  const claimed = [claim.kind === "only_when" ? claim.condition : [], claim.if ?? []].flat();
  const guardsOf = (call: Call) => [...ownGuardsOf(call), ...generalGuardsOf(workflow, call.use)];
  const states = [...workflow.states.values()];
  const rules = [
    ...claimed,
    ...calls.flatMap((call) => [...guardsOf(call), ...outcomeTestsOf(call)]),
    ...states.flatMap(({ next, minion }) => [
      ...next.flatMap(({ when }) => when ?? []),
      ...(minion?.each?.in.expressions ?? []),
    ]),
    ...tools.flatMap((use) => generalGuardsOf(workflow, use)),
    ...workflow.invariants.map(({ that }) => that),
  ];

  const shared = { reach: reachOf(workflow, claim, rules), landmarks: landmarksOf(workflow, rules) };
  const ownCounters = near.map(({ id }) => `sent ${id}`);
  const inputs = states.flatMap(({ input }) => propertiesOf(input?.json));
  const all = [GOAL, ...inputs, ...rules.flatMap((rule) => namesIn(workflow, rule))];
  const direct = [
    ...claimed,
    ...near.flatMap(guardsOf),
    ...tools.flatMap((use) => generalGuardsOf(workflow, use)),
  ].flatMap((rule) => namesIn(workflow, rule));
  const ownCounts: Focus["counts"] = (key, limit) => ownCounters.includes(key) && limit <= GREATEST_EXACT_LIMIT;
  const own = claimed.flatMap((rule) => namesIn(workflow, rule));
  return {
    least: { ...shared, names: withSources(workflow, own, bindingsOf), counts: ownCounts, isBlind: true },
    narrow: {
      ...shared,
      names: withSources(workflow, direct, guardsOf),
      counts: ownCounts,
    },
    wide: {
      ...shared,
      names: withSources(workflow, all, guardsOf),
      counts: (_, limit) => limit <= GREATEST_EXACT_LIMIT,
    },
  };
}

function inBindings(bindings: Bindings | undefined): Expression[] {
  return Object.values(bindings ?? {}).flatMap(({ expressions }) => expressions);
}

function bindingsOf(call: Call): Expression[] {
  return [...inBindings(call.let), ...inBindings(call.with)];
}

/** The conditions of the entries of `rules` that may pick a tool. */
function generalGuardsOf({ rules }: Workflow, use: string | undefined): Expression[] {
  return rules
    .filter(({ selector }) => picks(selector, use))
    .flatMap(({ require, approval }) => [
      ...require.map(({ that }) => that),
      ...(approval?.when ? [approval.when] : []),
    ]);
}

function ownGuardsOf(call: Call): Expression[] {
  return [
    call.when ?? [],
    call.approval?.when ?? [],
    call.require.map(({ that }) => that),
    [call, ...call.lookUps].flatMap((source) => [...inBindings(source.with), ...(source.each?.in.expressions ?? [])]),
    inBindings(call.let),
  ].flat();
}

function outcomeTestsOf({ failedWhen, onSuccess, onFailure }: Call): Expression[] {
  return [failedWhen, ...[...onSuccess.goto, ...(onFailure?.goto ?? [])].map(({ when }) => when)].flatMap(
    (one) => one ?? [],
  );
}

function namesIn(workflow: Workflow, { ast, reads }: Expression): string[] {
  return [
    ...(readsWhole(ast, "vars") ? Object.keys(workflow.vars) : fieldsRead(ast, "vars")),
    ...(reads.has("goal") ? [GOAL] : []),
  ];
}

/** These names, and all that is read to set them: by `set` itself, and by the parts of its call that `along` gives. */
function withSources(workflow: Workflow, wanted: readonly string[], along: (call: Call) => Expression[]): Set<string> {
  const sources = new Map<string, Expression[]>();
  for (const call of workflow.calls.values()) {
    for (const [name, { expressions }] of [call.onSuccess, call.onFailure].flatMap((change) =>
      Object.entries(change?.set ?? {}),
    )) {
      const through = expressions.length ? along(call) : [];
      sources.set(name, [...(sources.get(name) ?? []), ...expressions, ...through]);
    }
  }
  return closure(wanted, (name) => sources.get(name)?.flatMap((source) => namesIn(workflow, source)) ?? []);
}

function numbersIn(json: Json | undefined): number[] {
  if (typeof json === "number") return [json];
  return typeof json === "object" && json !== null ? Object.values(json).flatMap(numbersIn) : [];
}

function literalsIn({ ast }: Expression): number[] {
  const found: number[] = [];
  walk(ast, (node) => {
    if (node.op === "value" && typeof node.args === "number") found.push(node.args);
  });
  return found;
}

function reachOf(workflow: Workflow, claim: Claim, rules: readonly Expression[]): Focus["reach"] {
  const reaches = new Map<string, number>();
  const least = claim.kind === "at_most" ? claim.count : 0;
  for (const rule of rules) {
    const names = namesIn(workflow, rule);
    const numbers = [...literalsIn(rule), ...names.flatMap((name) => numbersIn(workflow.vars[name]))];
    const reach = numbers.reduce((most, number) => Math.max(most, Math.abs(number)), least);
    for (const name of names) reaches.set(name, Math.max(reaches.get(name) ?? 0, reach));
  }
  return (name) => (reaches.get(name) ?? least) + 1;
}

function landmarksOf(workflow: Workflow, rules: readonly Expression[]): number[] {
  const numbers = [
    0,
    ...numbersIn(workflow.definition),
    ...rules.flatMap(literalsIn).flatMap((number) => [number, -number]),
  ];
  return [...new Set(numbers)].sort((a, b) => a - b);
}
