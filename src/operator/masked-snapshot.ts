import {
  concreteEvaluator,
  createGate,
  type Evaluator,
  evaluateWhen,
  type Run,
  type Snapshot,
} from "../states/index.js";
import { type Catalog, EvaluationError, type Workflow } from "../workflow/index.js";

type Values = Pick<Run, "vars" | "goal" | "error" | "owner">;

/** A snapshot for showing the offer: each `when` is judged on the run's real values, and each text is made from masked ones. */
export function maskedSnapshot(
  workflow: Workflow,
  run: Run,
  { vars, goal, error, owner }: Values,
  now: number,
  catalog?: Catalog,
): Snapshot {
  const real = { gate: createGate(workflow), run, now };
  const callsByWhen = new Map([...workflow.calls.values()].map((call) => [call.when, call]));
  const holds: Evaluator["holds"] = (condition, maskedScope) => {
    const call = callsByWhen.get(condition);
    const answer = call ? evaluateWhen(real, call) : condition.holds(maskedScope);
    if (typeof answer === "boolean") return answer;
    // The error may quote a value, so the one that is shown must come from the masked values.
    condition.holds(maskedScope);
    throw new EvaluationError(`${condition.source} fails on a masked value`);
  };
  const gate = createGate(workflow, { catalog, evaluator: { ...concreteEvaluator, holds } });
  return { gate, run: { ...run, vars, goal, error, owner }, now };
}
