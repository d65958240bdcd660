import { ROOT, type State } from "../../workflow/index.js";
import type { Draft } from "../model/draft.js";
import type { Cause } from "../model/events.js";
import type { Fault } from "../model/reply.js";
import type { Visit } from "../model/run.js";
import { currentStateWithin, leavesOf, lineageOf, stateOf, visitOf } from "../model/states.js";
import { brokenInvariant } from "../policy/variables.js";
import { chartOf, type Move } from "./chart.js";
import { checkEntries, endRun, enter, exit } from "./visits.js";

interface Transition {
  /** The state that holds the edge. */
  readonly from: State;
  readonly to: string;
  readonly cause: Cause;
  readonly job?: string;
  readonly actor?: string;
}

/** Follows an edge, or fails the state when something stands in the way. */
export function tryTransition(draft: Draft, edge: Transition): void {
  const blocked = whyBlocked(draft, edge.to);
  if (blocked) draft.failState(currentStateWithin(draft.run, edge.from).name, blocked.message, blocked.code);
  else transition(draft, edge);
}

/** Why the run may not go there: it has used up its transitions, or would break an invariant. */
export function whyBlocked(draft: Draft, target: string): Fault | undefined {
  const limit = draft.workflow.limits.transitions;
  if (draft.run.transitions < limit) return invariantBrokenAt(draft, target);
  return { code: "state_failed", message: `The run has reached its limit of ${limit} transitions.` };
}

function invariantBrokenAt(draft: Draft, target: string): Fault | undefined {
  if (!draft.workflow.invariants.length) return undefined;
  const { exited, entered } = plan(draft, target);
  const staying = draft.run.active
    .map(({ state }) => state)
    .filter((name) => !exited.some((left) => left.name === name));
  return brokenInvariant(draft, {
    active: [...staying, ...entered.map(({ name }) => name)].filter((name) => name !== ROOT),
  });
}

function plan({ workflow, run }: Draft, target: string): Move {
  const active = run.active.map(({ state }) => stateOf(workflow, state));
  return chartOf(workflow).move(active, stateOf(workflow, target));
}

/** Follows an edge, whatever the limit and the invariants say. */
export function transition(draft: Draft, { from, to, cause, job, actor }: Transition): void {
  const { workflow } = draft;
  const origin = currentStateWithin(draft.run, from);
  const { exited, entered } = plan(draft, to);

  exit(draft, exited, cause !== "on_error" && cause !== "after");
  draft.update({ transitions: draft.run.transitions + 1, ended: undefined });
  enter(draft, entered);
  const state = leavesOf(workflow, draft.run);
  const names = entered.map(({ name }) => name);
  draft.record("transition", { from: origin.name, to, cause, state, entered: names, job }, actor);
  checkEntries(draft, entered);
}

/** Follows a state failure to the nearest `on_error`, or fails the run. */
export function recover(draft: Draft, visit: Visit, fault: Fault): void {
  const failed = stateOf(draft.workflow, visit.state);
  draft.update({ error: fault });
  // Also where the run ends here, or it would fail again as soon as an operator revived it.
  draft.updateVisit(visit.serial, { fault: undefined });
  draft.record("state_failed", { state: failed.name, ...fault });

  const target = recoveryTarget(draft, failed);
  if (target === undefined || (invariantBrokenAt(draft, target) && !brokenInvariant(draft))) {
    endRun(draft, "failed", { reason: fault.message });
    return;
  }
  transition(draft, { from: failed, to: target, cause: "on_error" });
  // The failed state is still active when its `on_error` lies inside it.
  draft.updateVisit(visit.serial, { stepsLeft: [] });
  const arrived = visitOf(draft.run, target);
  if (arrived) draft.updateVisit(arrived.serial, { recovering: true });
}

function recoveryTarget(draft: Draft, failed: State): string | undefined {
  const { run, workflow } = draft;
  // At the limit, one transition to `on_error` is still allowed. It puts the count past the limit, so there is no second.
  if (run.transitions > workflow.limits.transitions) return undefined;
  const handler = lineageOf(failed).find(({ onError }) => onError !== undefined && !bypasses(draft, onError, failed));
  const target = handler?.onError;
  if (target === undefined) return undefined;

  const leadsToItself = target === failed.name && handler !== failed;
  return leadsToItself || visitOf(run, target)?.recovering ? undefined : target;
}

/** Whether going to `target` leaves the failed state active, in another region, to go on as if it had not failed. */
function bypasses(draft: Draft, target: string, failed: State): boolean {
  const isInside = lineageOf(stateOf(draft.workflow, target)).includes(failed);
  return !isInside && !plan(draft, target).exited.includes(failed);
}
