import { recordCall, sendId } from "../model/call-events.js";
import { isLocalCommand } from "../model/commands.js";
import type { Draft } from "../model/draft.js";
import type { AnswerInput } from "../model/inputs.js";
import {
  callOf,
  hasCaller,
  hasItems,
  isUnusable,
  type Job,
  replyOf,
  type Send,
  type SendRef,
  toolSucceeded,
  type Verdict,
  withSend,
} from "../model/job.js";
import { type Reply, textReply, WORKING } from "../model/reply.js";
import { isHalted } from "../model/status.js";
import { doubtReply, dropReadySends, mayRetry, putInDoubt } from "../never-twice.js";
import { checkOffer } from "../policy/checks.js";
import { checkResult, verdictOf } from "../policy/results.js";
import { MOVED_ON } from "../teardown/jobs.js";
import { correctQuotas } from "./quotas.js";
import { countCalls, progress } from "./sends.js";

/** Takes an upstream's answer to one send, or the news that none came. */
export function takeAnswer(draft: Draft, input: AnswerInput): void {
  const { index, answer, unheard } = input;
  const stored = draft.findJob(input.job);
  const send = stored?.sends?.[index];
  const verdict = verdictOf(answer);
  if (!stored?.sends || !send) {
    takeLateAnswer(draft, input, verdict, undefined);
    return;
  }

  const job = unheard ? { ...stored, unheard } : stored;
  const ref = { job, index, send };
  const call = callOf(draft.workflow, job);
  const isLatestTry = send.tries === input.job.sends?.[index]?.tries;
  const mayHaveArrived = answer.kind !== "unsent" || send.mayHaveArrived === true;
  if (send.status === "in_doubt" && answer.kind === "result") {
    settleDoubt(draft, ref, checkResult(draft, call, send, verdict), job.actor);
  } else if (send.status === "in_doubt" && isLatestTry && !mayHaveArrived) {
    settleAsNotDone(draft, ref, verdict.message ?? "", job.actor);
  } else if (send.status !== "sent" || !isLatestTry) {
    takeLateAnswer(draft, input, verdict, send);
  } else if (answer.kind === "result") {
    if (!job.detached) draft.markUsed();
    completeSend(draft, ref, checkResult(draft, call, send, verdict));
  } else {
    takeFault(draft, { ...ref, job: withSend(job, index, { mayHaveArrived }) }, verdict, mayHaveArrived);
  }
}

/** The run no longer waits for this answer. If another process settled the send, the caller here must still be told. */
function takeLateAnswer(draft: Draft, input: AnswerInput, verdict: Verdict, send: Send | undefined): void {
  const { job, index, answer } = input;
  if (job.writes && answer.kind === "result") {
    draft.record("late_answer", { ...sendId(job, index), outcome: verdict.outcome, result: verdict.value });
    // It may have been refunded on an operator's word that it did not happen.
    const sent = job.sends?.[index];
    if (sent && toolSucceeded(checkResult(draft, callOf(draft.workflow, job), sent, verdict))) {
      correctQuotas(draft, "reinstate", job.id, index);
    }
  }
  const isRetriedHere = send?.status === "sent" && draft.gate.canSend;
  if (hasCaller(job) && !isRetriedHere) draft.reply(job.id, lateReply(draft, job, verdict, send));
}

function lateReply(draft: Draft, job: Job, { message }: Verdict, send: Send | undefined): Reply {
  if (send?.status === "in_doubt") return doubtReply(draft, job, { outcome: "failure", code: "in_doubt", message });
  if (send) return WORKING;
  if (!job.writes) return replyOf(MOVED_ON);
  const text = `${job.tool} was sent, and was settled elsewhere before its answer came. See how it ended in the status.`;
  return textReply("failure", "in_doubt", text);
}

/** No result came. The send is retried, put in doubt or failed. */
function takeFault(draft: Draft, ref: SendRef, verdict: Verdict, mayHaveArrived: boolean): void {
  const { job, index, send } = ref;
  const { code, message } = verdict;
  const isWorthRetrying = code !== "cancelled" && code !== "too_large";
  const mayGoOn = !isHalted(draft.run) && (job.detached || draft.gate.canSend);
  const isDue = isWorthRetrying && mayGoOn && mayRetry(job, callOf(draft.workflow, job), send.tries);

  // A plain read holds no turn, so its tool may have left the offer since the first try.
  if (isDue && !(job.detached && checkOffer(draft, job))) {
    draft.record("retry", { ...sendId(job, index), code, message });
    progress(draft, withSend(job, index, { status: "ready" }));
  } else if (mayHaveArrived && job.writes && !job.detached && !isLocalCommand(draft, job, send)) {
    putInDoubt(draft, job, index, verdict);
  } else {
    if (!mayHaveArrived) countCalls(draft, job, -1);
    completeSend(draft, ref, verdict, { mayHaveArrived });
  }
}

export function settleAsNotDone(draft: Draft, ref: SendRef, message: string, actor: string): void {
  countCalls(draft, ref.job, -1);
  settleDoubt(draft, ref, { outcome: "failure", code: "unavailable", message }, actor);
}

/** Ends the doubt about a write, on its late answer or an operator's word. */
export function settleDoubt(draft: Draft, ref: SendRef, verdict: Verdict, actor: string): void {
  const { job, index, send } = ref;
  const outcome = toolSucceeded(verdict) ? "success" : verdict.outcome;
  const data = { ...sendId(job, index), call: job.call, outcome, result: verdict.value, undoes: send.undoes?.step };
  draft.record("resolved", data, actor);
  draft.markUsed();
  completeSend(draft, ref, verdict);
}

/** `mayHaveArrived`: it got no answer but may have been carried out, as with a read that timed out. */
function completeSend(
  draft: Draft,
  { job, index, send }: SendRef,
  verdict: Verdict,
  { mayHaveArrived = false } = {},
): void {
  const { job: undoneJob, item = 0 } = send.undoes ?? {};
  if (!toolSucceeded(verdict) && !mayHaveArrived) correctQuotas(draft, "refund", job.id, index);
  else if (undoneJob !== undefined && verdict.outcome === "success") correctQuotas(draft, "refund", undoneJob, item);

  // Items are recorded as they end, so that none is lost or repeated after a crash. Only their values are needed later.
  const isItem = hasItems(job);
  let next = withSend(job, index, { status: "done", verdict: isItem ? { ...verdict, result: undefined } : verdict });
  if (isItem) {
    const wasCarriedOut = job.writes && isUnusable(verdict);
    recordCall(draft, next, index, wasCarriedOut ? { ...verdict, outcome: "success", code: undefined } : verdict);
    next = withSend(next, index, { recorded: true });
  }
  progress(draft, job.origin === "undo" && verdict.outcome !== "success" ? dropReadySends(draft, next) : next);
}
