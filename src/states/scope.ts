import type { JsonObject } from "../common/json.js";
import { type Bindings, type Call, EvaluationError, ROOT, type Scope, type Template } from "../workflow/index.js";
import type { Moment } from "./draft.js";

/** The names that every expression may read, and `more`. */
export function runScope({ run, now }: Moment, more?: JsonObject): Scope {
  return {
    vars: run.vars,
    goal: run.goal,
    active: run.active.map(({ state }) => state).filter((name) => name !== ROOT),
    now: new Date(now),
    error: run.error,
    ...more,
  };
}

/** The run's scope with a call's own names. Each `let` is evaluated when it is first read. */
export function callScope(moment: Moment, call: Call, more?: JsonObject): Scope {
  const scope = runScope(moment, more);
  for (const [name, template] of Object.entries(call.let)) {
    Object.defineProperty(scope, name, {
      configurable: true,
      get() {
        const value = moment.gate.evaluator.value(template, scope);
        Object.defineProperty(scope, name, { value });
        return value;
      },
    });
  }
  return scope;
}

/** Whether a call's `when` lets it go ahead. */
export function evaluateWhen(moment: Moment, call: Call, more?: JsonObject): boolean | EvaluationError {
  const { when } = call;
  return !when || attempt(() => moment.gate.evaluator.holds(when, callScope(moment, call, more)));
}

export function evaluateAll({ gate }: Moment, bindings: Bindings, scope: Scope): JsonObject {
  // No binding is named `__proto__`: the format refuses that key.
  const values: JsonObject = {};
  for (const [name, template] of Object.entries(bindings)) values[name] = gate.evaluator.value(template, scope);
  return values;
}

export function evaluateText({ gate }: Moment, template: Template, scope: Scope): string {
  const value = gate.evaluator.value(template, scope);
  return typeof value === "string" ? value : JSON.stringify(value);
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
