import { type Json, type JsonObject, toText } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import {
  type Bindings,
  type Call,
  type Each,
  EvaluationError,
  propertiesOf,
  ROOT,
  requiredBy,
  type Scope,
  type Template,
} from "../../workflow/index.js";
import { callerOf } from "./caller.js";
import type { Snapshot } from "./gate.js";
import type { Send, Verdict } from "./job.js";
import { marksValue } from "./marks.js";

/** The names that every expression may read, and `more`. */
export function runScope(snapshot: Snapshot, more?: JsonObject): Scope {
  const { run, now } = snapshot;
  return {
    vars: run.vars,
    goal: run.goal,
    active: run.active.map(({ state }) => state).filter((name) => name !== ROOT),
    now: new Date(now),
    error: run.error,
    caller: callerOf(run),
    marks: marksValue(snapshot),
    ...more,
  };
}

/** The run's scope with a call's own names. Each `let` is evaluated when it is first read. */
export function callScope(snapshot: Snapshot, call: Call, more?: JsonObject): Scope {
  const scope = runScope(snapshot, more);
  // A look-up that has the name of `caller` or `marks` hides it, also while the look-up has no value.
  for (const { name } of call.lookUps) if (more?.[name] === undefined) Reflect.deleteProperty(scope, name);
  for (const [name, template] of Object.entries(call.let)) {
    Object.defineProperty(scope, name, {
      configurable: true,
      get() {
        const value = snapshot.gate.evaluator.value(template, scope);
        Object.defineProperty(scope, name, { value });
        return value;
      },
    });
  }
  return scope;
}

export function sendScope(snapshot: Snapshot, call: Call, send: Send, result: Json | undefined): Scope {
  return callScope(snapshot, call, { args: send.arguments, result: result ?? null, ...send.named });
}

/** Whether a call's `when` lets it go ahead. */
export function evaluateWhen(snapshot: Snapshot, call: Call, more?: JsonObject): boolean | EvaluationError {
  const { when } = call;
  return !when || attempt(() => snapshot.gate.evaluator.holds(when, callScope(snapshot, call, more)));
}

export function evaluateAll({ gate }: Snapshot, bindings: Bindings, scope: Scope): JsonObject {
  // No binding is named `__proto__`: the format refuses that key.
  const values: JsonObject = {};
  for (const [name, template] of Object.entries(bindings)) values[name] = gate.evaluator.value(template, scope);
  return values;
}

export function evaluateText({ gate }: Snapshot, template: Template, scope: Scope): string {
  return toText(gate.evaluator.value(template, scope));
}

/** Runs `evaluate`, and hands back the error of an expression in place of throwing it. */
export function attempt<Value>(evaluate: () => Value): Value | EvaluationError {
  try {
    return evaluate();
  } catch (error) {
    if (error instanceof EvaluationError) return error;
    throw error;
  }
}

export function itemsOf({ gate }: Snapshot, each: Each, scope: Scope): Json[] {
  const items = gate.evaluator.value(each.in, scope);
  if (!Array.isArray(items)) throw new EvaluationError("each.in is not a list.");
  if (items.length > LIMITS.itemsPerEach) {
    throw new EvaluationError(`each.in has ${items.length} items, and the limit is ${LIMITS.itemsPerEach}.`);
  }
  return items;
}

/** One element of `result` under `each`. */
export function itemResult(item: Json, { outcome, value, message }: Verdict): JsonObject {
  return { item, outcome: outcome === "success" ? outcome : "failure", result: value ?? message ?? null };
}

/** The variables that a state's `input` names. */
export function namedVars(schema: JsonObject, vars: JsonObject): JsonObject {
  const names = [...propertiesOf(schema), ...requiredBy(schema)];
  return Object.fromEntries(Object.entries(vars).filter(([name]) => names.includes(name)));
}
