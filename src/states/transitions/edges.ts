import { type Edge, EvaluationError, type Scope, type State } from "../../workflow/index.js";
import type { Draft } from "../model/draft.js";
import type { Run, Visit } from "../model/run.js";
import { attempt, runScope } from "../model/scope.js";
import { innermostFirst, stepsAreDone, visitOf } from "../model/states.js";
import { isUnconditional } from "../policy/minion-briefing.js";
import { tryTransition } from "./transition.js";
import { endRun } from "./visits.js";

/** Takes one of the moves that need no caller: `final`, `next` or `on_done`. Says whether there was one. */
export function followEdge(draft: Draft): boolean {
  return innermostFirst(draft.workflow, draft.run).some(
    ({ state, visit }) =>
      stepsAreDone(draft.run, state) &&
      (followFinal(draft, state) || followNext(draft, state, visit) || followDone(draft, state)),
  );
}

function followFinal(draft: Draft, { name, final, parent }: State): boolean {
  if (!final || !parent) return false;
  if (parent === draft.workflow.root) {
    endRun(draft, final === "success" ? "succeeded" : "failed");
    return true;
  }
  if (final === "success") return false;
  draft.failState(parent.name, `${parent.name} ended in the failure ${name}.`);
  return true;
}

function followNext(draft: Draft, state: State, visit: Visit): boolean {
  if (!state.next.length || (state.submit && !visit.submitted)) return false;
  const { run } = draft;
  const routed = run.routed.includes(state.name) ? undefined : draft.gate.evaluator.keywordTarget(state.next, run.goal);
  const awaitsMinion = state.minion !== undefined && !visit.submitted;
  const open = state.next
    .filter((edge) => !(awaitsMinion && isUnconditional(edge)))
    .filter(({ target, keywords }) => !visitOf(run, target) && (!keywords || target === routed));

  const edge = attempt(() => firstMatch(draft, open, runScope(draft)));
  if (!edge) return false;
  if (edge instanceof EvaluationError) {
    draft.failState(state.name, `next of ${state.name}: ${edge.message}`);
    return true;
  }
  if (edge.keywords) draft.update({ routed: [...run.routed, state.name] });
  tryTransition(draft, { from: state, to: edge.target, cause: edge.keywords ? "keywords" : "next" });
  return true;
}

function followDone(draft: Draft, state: State): boolean {
  if (state.onDone === undefined || !state.children.length || !isDone(draft.run, state)) return false;
  tryTransition(draft, { from: state, to: state.onDone, cause: "on_done" });
  return true;
}

function isDone(run: Run, state: State): boolean {
  const hasSucceeded = (child: State) => child.final === "success" && stepsAreDone(run, child);
  return state.parallel
    ? state.children.every((region) => hasSucceeded(region) || isDone(run, region))
    : state.children.some(hasSucceeded);
}

export function firstMatch({ gate }: Draft, edges: readonly Edge[], scope: Scope): Edge | undefined {
  return edges.find(({ when }) => !when || gate.evaluator.holds(when, scope));
}
