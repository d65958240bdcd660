import { type JsonObject, jsonTypeOf } from "../common/json.js";
import { formatMebibytes, LIMITS } from "../common/limits.js";
import { EvaluationError, type Workflow } from "../workflow/index.js";
import type { Draft, Moment } from "./draft.js";
import { concreteEvaluator } from "./gate.js";
import type { Fault } from "./reply.js";
import type { Job } from "./run.js";
import { attempt, evaluateText, runScope } from "./scope.js";

/** `isPrivate`: the message names a variable or quotes a rule, so it is not for a model. */
type Breach = Fault & { readonly isPrivate?: boolean };

export function setVariables(draft: Draft, values: JsonObject, job?: Job): void {
  if (!Object.keys(values).length) return;
  draft.update({ vars: { ...draft.run.vars, ...values } });
  draft.record("vars_set", { vars: values, job: job?.id }, job?.actor);
}

/** What is wrong with giving the variables these values. */
export function breachBy(moment: Moment, values: JsonObject): Breach | undefined {
  const { workflow, evaluator } = moment.gate;
  const [misfit] = typeMisfits(workflow, values, evaluator);
  if (misfit) return { code: "state_failed", message: misfit, isPrivate: true };

  const vars = { ...moment.run.vars, ...values };
  if (!evaluator.fitsIn(LIMITS.variableBytes, vars)) {
    return { code: "too_large", message: `The variables would exceed ${formatMebibytes(LIMITS.variableBytes)}.` };
  }
  return brokenInvariant(moment, { vars });
}

/** The first invariant that would not hold, were `vars` or `active` as `supposing` says. */
export function brokenInvariant(moment: Moment, supposing?: JsonObject): Breach | undefined {
  const { workflow, evaluator } = moment.gate;
  if (!workflow.invariants.length) return undefined;
  const scope = runScope(moment, supposing);
  const breach = attempt(() => {
    const broken = workflow.invariants.find(({ that }) => !evaluator.holds(that, scope));
    return broken && evaluateText(moment, broken.else, scope);
  });
  if (breach === undefined) return undefined;
  if (!(breach instanceof EvaluationError)) return { code: "state_failed", message: breach };
  return { code: "state_failed", message: `An invariant could not be checked: ${breach.message}`, isPrivate: true };
}

/** A variable keeps the JSON type of its starting value, and one that starts as null takes any. */
export function typeMisfits(workflow: Workflow, values: JsonObject, evaluator = concreteEvaluator): string[] {
  const misfits = Object.entries(values).map(([name, value]) => {
    const starting = Object.hasOwn(workflow.vars, name) ? workflow.vars[name] : undefined;
    if (starting === undefined) return `The workflow has no variable ${name}.`;
    if (starting === null || evaluator.hasType(value, jsonTypeOf(starting))) return undefined;
    return `The variable ${name} has the type ${jsonTypeOf(starting)}, not ${jsonTypeOf(value)}.`;
  });
  return misfits.filter((misfit) => misfit !== undefined);
}
