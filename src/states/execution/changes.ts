import type { JsonObject } from "../../common/json.js";
import { type Call, type Change, EvaluationError, type State } from "../../workflow/index.js";
import type { Draft } from "../model/draft.js";
import { type DecidedJob, type Send, toolSucceeded, type Verdict, wasSent } from "../model/job.js";
import { notify } from "../model/outbox.js";
import type { Fault } from "../model/reply.js";
import { attempt, evaluateAll, sendScope } from "../model/scope.js";
import { isRunning, itemSlotOf } from "../model/slots.js";
import { currentStateWithin } from "../model/states.js";
import { checkVariables } from "../policy/variables.js";
import { failMinion } from "../teardown/minions.js";
import { firstMatch } from "../transitions/edges.js";
import { transition, whyBlocked } from "../transitions/transition.js";

/** A job whose sends are all done, seen as one call with one verdict. */
export interface Finished {
  readonly job: DecidedJob;
  readonly call: Call;
  readonly send: Send;
  readonly verdict: Verdict;
  /** The state that offered the call, unless the run has left it. */
  readonly state: State | undefined;
}

/** Why a call's result can't be applied to the run. `cause` may quote a rule, so it is not for the caller. */
export type ApplyFailure = Fault & { readonly cause?: string };

export function unevaluable(cause: string): ApplyFailure {
  return { code: "state_failed", message: "The workflow could not use the result of this call.", cause };
}

/** Works out the values of a `set`, and changes nothing. */
export function prepareChange(
  draft: Draft,
  { call, send, verdict }: Finished,
  { set }: Change,
): { values: JsonObject } | { failure: ApplyFailure } {
  if (!Object.keys(set).length) return { values: {} };
  const values = attempt(() => evaluateAll(draft, set, sendScope(draft, call, send, verdict.value)));
  if (values instanceof EvaluationError) return { failure: unevaluable(`set: ${values.message}`) };
  const violation = checkVariables(draft, values);
  if (!violation) return { values };
  return { failure: violation.isPrivate ? unevaluable(violation.message) : violation };
}

export function applyChange(draft: Draft, finished: Finished, { goto }: Change, values: JsonObject): void {
  const { job, call, send, verdict, state } = finished;
  draft.setVariables(values, job);
  if (!state || !goto.length) return;

  const edge = attempt(() => firstMatch(draft, goto, sendScope(draft, call, send, verdict.value)));
  if (edge instanceof EvaluationError) {
    failToApply(draft, finished, unevaluable(`goto: ${edge.message}`));
  } else if (edge) {
    const blocked = whyBlocked(draft, edge.target);
    if (blocked) failToApply(draft, finished, blocked);
    else transition(draft, { from: state, to: edge.target, cause: "goto", job: job.id, actor: job.actor });
  }
}

/** Fails the call's state. After a write it freezes the run instead, since `on_error` could lead back to the write. */
export function failToApply(draft: Draft, finished: Finished, { code, message, cause }: ApplyFailure): void {
  const { job, state } = finished;
  if (!state) return;
  if (hasWritten(finished)) {
    draft.freeze(`${job.tool} was carried out, but could not be applied: ${cause ?? message}`);
    notify(draft, "frozen");
    return;
  }
  const text = cause ? `${job.tool}: ${cause}` : message;
  const place = itemSlotOf(draft, job);
  if (!place) draft.failState((job.origin === "step" ? state : currentStateWithin(draft.run, state)).name, text, code);
  else if (isRunning(place.slot)) failMinion(draft, place, text, code);
}

export function hasWritten({ job, verdict }: Finished): boolean {
  return job.writes && wasSent(job) && toolSucceeded(verdict);
}
