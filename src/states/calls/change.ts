import type { JsonObject } from "../../common/json.js";
import { type Change, EvaluationError } from "../../workflow/index.js";
import type { Draft } from "../draft.js";
import { itemPostOf } from "../minions/calls.js";
import { failMinion } from "../minions/end.js";
import { isRunning } from "../minions/slots.js";
import { firstMatch } from "../moves/edges.js";
import { move, obstacleTo } from "../moves/hop.js";
import { currentStateWithin, failState } from "../moves/visits.js";
import { notify } from "../notices.js";
import { freeze } from "../operator/control.js";
import type { Fault } from "../reply.js";
import { attempt, evaluateAll } from "../scope.js";
import { breachBy, setVariables } from "../variables.js";
import type { Finished } from "./finish.js";
import { sendScope, wasSent } from "./job.js";
import { toolSucceeded } from "./verdict.js";

/** Why the run can't take what a call came to. `cause` may quote a rule, so it is not for the caller. */
export type Flaw = Fault & { readonly cause?: string };

export function unevaluable(cause: string): Flaw {
  return { code: "state_failed", message: "The workflow could not use the result of this call.", cause };
}

/** Works out the values of a `set`, and changes nothing. */
export function prepareChange(
  draft: Draft,
  { call, send, verdict }: Finished,
  { set }: Change,
): { values: JsonObject } | { flaw: Flaw } {
  if (!Object.keys(set).length) return { values: {} };
  const values = attempt(() => evaluateAll(draft, set, sendScope(draft, call, send, verdict.value)));
  if (values instanceof EvaluationError) return { flaw: unevaluable(`set: ${values.message}`) };
  const breach = breachBy(draft, values);
  if (!breach) return { values };
  return { flaw: breach.isPrivate ? unevaluable(breach.message) : breach };
}

export function applyChange(draft: Draft, finished: Finished, { goto }: Change, values: JsonObject): void {
  const { job, call, send, verdict, state } = finished;
  setVariables(draft, values, job);
  if (!state || !goto.length) return;

  const edge = attempt(() => firstMatch(draft, goto, sendScope(draft, call, send, verdict.value)));
  if (edge instanceof EvaluationError) {
    failToApply(draft, finished, unevaluable(`goto: ${edge.message}`));
  } else if (edge) {
    const obstacle = obstacleTo(draft, edge.target);
    if (obstacle) failToApply(draft, finished, obstacle);
    else move(draft, { from: state, to: edge.target, cause: "goto", job: job.id, actor: job.actor });
  }
}

/** Fails the call's state. After a write it freezes the run instead, since `on_error` could lead back to the write. */
export function failToApply(draft: Draft, finished: Finished, { code, message, cause }: Flaw): void {
  const { job, state } = finished;
  if (!state) return;
  if (hasWritten(finished)) {
    freeze(draft, { reason: `${job.tool} was carried out, but could not be applied: ${cause ?? message}` });
    notify(draft, "frozen");
    return;
  }
  const fault = { code, message: cause ? `${job.tool}: ${cause}` : message };
  const post = itemPostOf(draft, job);
  if (!post) failState(draft, (job.origin === "step" ? state : currentStateWithin(draft, state)).name, fault);
  else if (isRunning(post.slot)) failMinion(draft, post, fault);
}

export function hasWritten({ job, verdict }: Finished): boolean {
  return job.writes && wasSent(job) && toolSucceeded(verdict);
}
