import { getEntry, type JsonObject, jsonTypeOf } from "../../common/json.js";
import { formatMebibytes, LIMITS } from "../../common/limits.js";
import { EvaluationError, type Workflow } from "../../workflow/index.js";
import { concreteEvaluator, type Snapshot } from "../model/gate.js";
import type { Fault } from "../model/reply.js";
import { attempt, evaluateText, runScope } from "../model/scope.js";

/** `isPrivate`: the message names a variable or quotes a rule, so it is not for a model. */
type Violation = Fault & { readonly isPrivate?: boolean };

/** What is wrong with giving the variables these values. */
export function checkVariables(snapshot: Snapshot, values: JsonObject): Violation | undefined {
  const { workflow, evaluator } = snapshot.gate;
  const [misfit] = typeMisfits(workflow, values, evaluator);
  if (misfit) return { code: "state_failed", message: misfit, isPrivate: true };

  const vars = { ...snapshot.run.vars, ...values };
  if (!evaluator.fitsIn(LIMITS.variableBytes, vars)) {
    return { code: "too_large", message: `The variables would exceed ${formatMebibytes(LIMITS.variableBytes)}.` };
  }
  return brokenInvariant(snapshot, { vars });
}

/** The first invariant that would not hold, if `vars` or `active` were as in `overrides`. */
export function brokenInvariant(snapshot: Snapshot, overrides?: JsonObject): Violation | undefined {
  const { workflow, evaluator } = snapshot.gate;
  if (!workflow.invariants.length) return undefined;
  const scope = runScope(snapshot, overrides);
  const violation = attempt(() => {
    const broken = workflow.invariants.find(({ that }) => !evaluator.holds(that, scope));
    return broken && evaluateText(snapshot, broken.else, scope);
  });
  if (violation === undefined) return undefined;
  if (!(violation instanceof EvaluationError)) return { code: "state_failed", message: violation };
  return { code: "state_failed", message: `An invariant could not be checked: ${violation.message}`, isPrivate: true };
}

/** A variable keeps the JSON type of its starting value, and one that starts as null takes any. */
export function typeMisfits(workflow: Workflow, values: JsonObject, evaluator = concreteEvaluator): string[] {
  const misfits = Object.entries(values).map(([name, value]) => {
    const starting = getEntry(workflow.vars, name);
    if (starting === undefined) return `The workflow has no variable ${name}.`;
    if (starting === null || evaluator.hasType(value, jsonTypeOf(starting))) return undefined;
    return `The variable ${name} has the type ${jsonTypeOf(starting)}, not ${jsonTypeOf(value)}.`;
  });
  return misfits.filter((misfit) => misfit !== undefined);
}
