import type { JsonObject } from "../../common/json.js";
import { EvaluationError, type State } from "../../workflow/index.js";
import type { Draft, Moment } from "../draft.js";
import { failState } from "../moves/visits.js";
import { attempt, evaluateText, runScope } from "../scope.js";
import { stepsAreDone } from "../status.js";

/** What the active states tell the model, outer ones first. */
export function instructions(moment: Moment): string[] {
  return instructing(moment).flatMap((state) => {
    const texts = attempt(() => textsOf(moment, state));
    return texts instanceof EvaluationError ? [] : texts;
  });
}

/** Makes a state failure of instructions that can't be evaluated. Says whether there was one. */
export function failOnBrokenInstructions(draft: Draft): boolean {
  return instructing(draft).some((state) => {
    const texts = attempt(() => textsOf(draft, state));
    if (!(texts instanceof EvaluationError)) return false;
    failState(draft, state.name, { code: "state_failed", message: `instructions of ${state.name}: ${texts.message}` });
    return true;
  });
}

/** Instructions may read what the steps fetch, so they wait for them. A minion's are for the minion alone. */
function instructing({ gate, run }: Moment): State[] {
  return run.active
    .map(({ state }) => gate.workflow.states.get(state))
    .filter((state) => state !== undefined)
    .filter((state) => state.instructions.length > 0 && !state.minion && stepsAreDone(run, state));
}

export function textsOf(moment: Moment, state: State, names?: JsonObject): string[] {
  const scope = runScope(moment, names);
  return state.instructions
    .filter(({ when }) => !when || moment.gate.evaluator.holds(when, scope))
    .map(({ text }) => evaluateText(moment, text, scope));
}
