import { concreteEvaluator, createGate, type Evaluator, type Run, type Snapshot } from "../states/index.js";
import { EvaluationError, type Workflow } from "../workflow/index.js";

type Values = Pick<Run, "vars" | "goal" | "error">;

/** A snapshot whose guards are judged on the run's real values, while every text is made from the masked ones. */
export function maskedSnapshot(workflow: Workflow, run: Run, masked: Values, now: number): Snapshot {
  const holds: Evaluator["holds"] = (condition, scope) => {
    try {
      return condition.holds({ ...scope, ...valuesOf(run) });
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      // The error may quote a value, so the one that is shown must come from the masked values.
      condition.holds(scope);
      throw new EvaluationError(`${condition.source} fails on a masked value`);
    }
  };
  const gate = createGate(workflow, { evaluator: { ...concreteEvaluator, holds } });
  return { gate, run: { ...run, ...valuesOf(masked) }, now };
}

function valuesOf({ vars, goal, error }: Values): Values {
  return { vars, goal, error };
}
