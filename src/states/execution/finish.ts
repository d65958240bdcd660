import { EvaluationError } from "../../workflow/index.js";
import { recordCall, sendId } from "../model/call-events.js";
import type { Draft } from "../model/draft.js";
import {
  callOf,
  type DecidedJob,
  faultOf,
  isUnusable,
  leadsToOnFailure,
  type Send,
  toolSucceeded,
  unsent,
  type Verdict,
} from "../model/job.js";
import { textResult } from "../model/reply.js";
import { attempt, evaluateAll, evaluateText, itemResult, sendScope } from "../model/scope.js";
import { itemSlotOf, liveSlotOf } from "../model/slots.js";
import { stateOf } from "../model/states.js";
import { finishMinion } from "../teardown/minions.js";
import {
  type ApplyFailure,
  applyChange,
  type Finished,
  failToApply,
  hasWritten,
  prepareChange,
  unevaluable,
} from "./changes.js";
import { answerCaller } from "./replies.js";
import { finishUndo } from "./undo.js";

/** Applies what a job's answers lead to, records the call, and answers its caller. */
export function finish(draft: Draft, job: DecidedJob): void {
  draft.removeJob(job.id);
  if (job.origin === "undo") {
    finishUndo(draft, job);
    return;
  }

  const visit = draft.run.active.find(({ serial }) => serial === job.visit);
  // Also in a run that is over, since an undo that fails revives the run where it was.
  if (visit && job.origin === "step") draft.updateVisit(visit.serial, { stepsLeft: visit.stepsLeft.slice(1) });

  const send = job.batch ? mergeItems(draft, job) : job.sends[0];
  if (!send?.verdict) throw new Error(`INVARIANT: the job ${job.id} was finished without a verdict.`);
  const state = visit && !draft.run.ended ? stateOf(draft.workflow, visit.state) : undefined;
  const { verdict } = send;
  const finished: Finished = { job, call: callOf(draft.workflow, job), send, verdict, state };

  if (verdict.outcome === "success") succeed(draft, finished);
  else if (isUnusable(verdict)) reject(draft, finished, { ...faultOf(verdict), cause: verdict.cause });
  else fail(draft, finished);
}

/** The items of a batch as one success, whose result lists them in input order. */
function mergeItems(draft: Draft, job: DecidedJob): Send {
  const value = job.sends.flatMap(({ named, verdict }, index) => {
    if (verdict) recordCall(draft, job, index, verdict);
    return verdict ? [itemResult(named.item ?? null, verdict)] : [];
  });
  const unusable = job.writes ? job.sends.find(({ verdict }) => verdict && isUnusable(verdict)) : undefined;
  return unsent({}, unusable?.verdict ?? { outcome: "success", value });
}

function succeed(draft: Draft, finished: Finished): void {
  const { job, call, verdict, state } = finished;
  // An item's submission changes nothing yet: the state's `set` takes all of them together.
  const change = state && !itemSlotOf(draft, job) ? prepareChange(draft, finished, call.onSuccess) : undefined;
  if (change && "failure" in change) {
    reject(draft, finished, change.failure);
    return;
  }

  const shown = attempt(() => shownVerdict(draft, finished));
  const unshown = shown instanceof EvaluationError ? unevaluable(`show: ${shown.message}`) : undefined;
  if (unshown && !job.writes) {
    reject(draft, finished, unshown);
    return;
  }
  report(draft, finished, shown instanceof EvaluationError ? { ...verdict, result: undefined } : shown);
  const failure = saveUndos(draft, finished) ?? unshown;
  if (state && call.kind === "submit") acceptSubmission(draft, finished);
  // A write is applied as far as it can be, so that a plain `resume` does not offer it again.
  if (change) applyChange(draft, finished, call.onSuccess, change.values);
  if (failure) failToApply(draft, finished, failure);
}

function acceptSubmission(draft: Draft, { job, verdict, state }: Finished): void {
  const place = state?.minion && liveSlotOf(draft.workflow, draft.run, job.minion);
  if (place) finishMinion(draft, place, verdict.value);
  else if (!itemSlotOf(draft, job)) draft.updateVisit(job.visit, { submitted: true });
}

function shownVerdict(draft: Draft, { call, send, verdict }: Finished): Verdict {
  if (!call.show) return verdict;
  const text = evaluateText(draft, call.show, sendScope(draft, call, send, verdict.value));
  return { ...verdict, result: textResult(text) };
}

function fail(draft: Draft, finished: Finished): void {
  const { job, call, verdict, state } = finished;
  report(draft, finished, verdict);
  if (!state || !leadsToOnFailure(job.origin, verdict)) return;

  const fault = faultOf(verdict);
  if (!call.onFailure) {
    if (job.origin === "step") draft.failState(state.name, fault.message, fault.code);
    return;
  }
  draft.update({ error: fault });
  const change = prepareChange(draft, finished, call.onFailure);
  if ("failure" in change) failToApply(draft, finished, change.failure);
  else applyChange(draft, finished, call.onFailure, change.values);
}

/** The tool succeeded, but the run can't take its result. A write can't be taken back, so it is reported as done. */
function reject(draft: Draft, finished: Finished, failure: ApplyFailure): void {
  const { value, result } = finished.verdict;
  if (hasWritten(finished)) {
    const shown = finished.call.show ? undefined : result;
    report(draft, finished, { outcome: "success", cause: failure.cause, value, result: shown });
    saveUndos(draft, finished);
  } else {
    report(draft, finished, { outcome: "failure", ...failure, value });
  }
  failToApply(draft, finished, failure);
}

function report(draft: Draft, { job }: Finished, verdict: Verdict): void {
  if (!job.batch) recordCall(draft, job, 0, verdict);
  if (job.origin === "caller") answerCaller(draft, job, verdict);
}

/** Works out each undo now, while the variables are those that the write was made with. Returns the first failure. */
function saveUndos(draft: Draft, { job, call }: Finished): ApplyFailure | undefined {
  const { undo } = call;
  if (!undo || !job.writes) return undefined;
  let failure: ApplyFailure | undefined;
  for (const [index, send] of job.sends.entries()) {
    const { verdict } = send;
    // A collected write is undone from the run that sent it, or it could be undone twice.
    if (!verdict || !toolSucceeded(verdict) || send.isCollected) continue;
    const args = attempt(() => evaluateAll(draft, undo.with, sendScope(draft, call, send, verdict.value)));
    if (args instanceof EvaluationError) failure ??= unevaluable(`undo: ${args.message}`);
    else draft.record("undo_saved", { ...sendId(job, index), use: undo.use, arguments: args });
  }
  return failure;
}
