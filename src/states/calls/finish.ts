import { type Call, EvaluationError, type State } from "../../workflow/index.js";
import { type Draft, stateOf } from "../draft.js";
import { itemPostOf } from "../minions/calls.js";
import { finishMinion } from "../minions/end.js";
import { livePostOf } from "../minions/slots.js";
import { failState } from "../moves/visits.js";
import { finishUndo } from "../operator/rollback.js";
import { type Fault, LONGEST_MESSAGE, shorten, textResult } from "../reply.js";
import type { Job, Send, Verdict } from "../run.js";
import { attempt, evaluateAll, evaluateText } from "../scope.js";
import { applyChange, type Flaw, failToApply, hasWritten, prepareChange, unevaluable } from "./change.js";
import { callOf, recordCall, sendId, sendScope, unsent } from "./job.js";
import { itemResult } from "./look-ups.js";
import { answerCaller } from "./replies.js";
import { isUnusable, toolSucceeded } from "./verdict.js";

/** A job whose sends are all done, seen as one call with one verdict. */
export interface Finished {
  readonly job: Job;
  readonly call: Call;
  readonly send: Send;
  readonly verdict: Verdict;
  /** The state that offered the call, unless the run has left it. */
  readonly state: State | undefined;
}

/** Applies what a job's answers lead to, records it, and answers its caller. */
export function finish(draft: Draft, job: Job): void {
  draft.removeJob(job);
  if (job.origin === "undo") {
    finishUndo(draft, job);
    return;
  }

  const visit = draft.run.active.find(({ serial }) => serial === job.visit);
  // Also once the run is over, since an undo that fails revives it where it was.
  if (visit && job.origin === "step") draft.updateVisit(visit.serial, { stepsLeft: visit.stepsLeft.slice(1) });

  const send = job.batch ? merged(draft, job) : job.sends?.[0];
  if (!send?.verdict) throw new Error(`INVARIANT: the job ${job.id} was finished without a verdict.`);
  const state = visit && !draft.run.ended ? stateOf(draft.workflow, visit.state) : undefined;
  const { verdict } = send;
  const finished: Finished = { job, call: callOf(draft.workflow, job), send, verdict, state };

  if (verdict.outcome === "success") succeed(draft, finished);
  else if (isUnusable(verdict)) reject(draft, finished, { ...faultOf(verdict), cause: verdict.cause });
  else fail(draft, finished);
}

/** The items of a batch as one success, whose result lists them in input order. */
function merged(draft: Draft, job: Job): Send {
  const value = (job.sends ?? []).flatMap(({ named, verdict }, index) => {
    if (verdict) recordCall(draft, job, index, verdict);
    return verdict ? [itemResult(named.item ?? null, verdict)] : [];
  });
  const unusable = job.writes ? job.sends?.find(({ verdict }) => verdict && isUnusable(verdict)) : undefined;
  return unsent({}, unusable?.verdict ?? { outcome: "success", value });
}

function succeed(draft: Draft, finished: Finished): void {
  const { job, call, verdict, state } = finished;
  // An item's submission changes nothing yet: the state's `set` takes all of them together.
  const change = state && !itemPostOf(draft, job) ? prepareChange(draft, finished, call.onSuccess) : undefined;
  if (change && "flaw" in change) {
    reject(draft, finished, change.flaw);
    return;
  }

  const shown = attempt(() => shownVerdict(draft, finished));
  const unshown = shown instanceof EvaluationError ? unevaluable(`show: ${shown.message}`) : undefined;
  if (unshown && !job.writes) {
    reject(draft, finished, unshown);
    return;
  }
  report(draft, finished, shown instanceof EvaluationError ? { ...verdict, result: undefined } : shown);
  const flaw = saveUndos(draft, finished) ?? unshown;
  if (state && call.kind === "submit") acceptSubmission(draft, finished);
  // A write is applied as far as it can be, so that a plain `resume` does not offer it again.
  if (change) applyChange(draft, finished, call.onSuccess, change.values);
  if (flaw) failToApply(draft, finished, flaw);
}

function acceptSubmission(draft: Draft, { job, verdict, state }: Finished): void {
  const post = state?.minion && livePostOf(draft.workflow, draft.run, job.minion);
  if (post) finishMinion(draft, post, verdict.value);
  else if (!itemPostOf(draft, job)) draft.updateVisit(job.visit, { submitted: true });
}

function shownVerdict(draft: Draft, { call, send, verdict }: Finished): Verdict {
  if (!call.show) return verdict;
  const text = evaluateText(draft, call.show, sendScope(draft, call, send, verdict.value));
  return { ...verdict, result: textResult(text) };
}

function fail(draft: Draft, finished: Finished): void {
  const { job, call, verdict, state } = finished;
  report(draft, finished, verdict);
  const isStep = job.origin === "step";
  if (!state || (!isStep && (verdict.outcome === "refused" || verdict.code === "cancelled"))) return;

  if (!call.onFailure) {
    if (isStep) failState(draft, state.name, faultOf(verdict));
    return;
  }
  draft.update({ error: faultOf(verdict) });
  const change = prepareChange(draft, finished, call.onFailure);
  if ("flaw" in change) failToApply(draft, finished, change.flaw);
  else applyChange(draft, finished, call.onFailure, change.values);
}

function faultOf({ code = "tool_error", message = "The call failed." }: Verdict): Fault {
  return { code, message: shorten(message, LONGEST_MESSAGE) };
}

/** The tool succeeded, but the run can't take its result. A write can't be taken back, so it is reported as done. */
function reject(draft: Draft, finished: Finished, flaw: Flaw): void {
  const { value, result } = finished.verdict;
  if (hasWritten(finished)) {
    const shown = finished.call.show ? undefined : result;
    report(draft, finished, { outcome: "success", cause: flaw.cause, value, result: shown });
    saveUndos(draft, finished);
  } else {
    report(draft, finished, { outcome: "failure", ...flaw, value });
  }
  failToApply(draft, finished, flaw);
}

function report(draft: Draft, { job }: Finished, verdict: Verdict): void {
  if (!job.batch) recordCall(draft, job, 0, verdict);
  if (job.origin === "caller") answerCaller(draft, job, verdict);
}

/** An undo is worked out now, while the variables are those that the write was made with. Returns the first that fails. */
function saveUndos(draft: Draft, { job, call }: Finished): Flaw | undefined {
  const { undo } = call;
  if (!undo || !job.writes) return undefined;
  let flaw: Flaw | undefined;
  for (const [index, send] of job.sends?.entries() ?? []) {
    const { verdict } = send;
    // A collected write is undone from the run that sent it, or it could be undone twice.
    if (!verdict || !toolSucceeded(verdict) || send.isCollected) continue;
    const args = attempt(() => evaluateAll(draft, undo.with, sendScope(draft, call, send, verdict.value)));
    if (args instanceof EvaluationError) flaw ??= unevaluable(`undo: ${args.message}`);
    else draft.record("undo_saved", { ...sendId(job, index), use: undo.use, arguments: args });
  }
  return flaw;
}
