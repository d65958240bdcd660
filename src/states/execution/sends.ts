import { backoffMs } from "../../common/backoff.js";
import type { Call } from "../../workflow/index.js";
import { sendId } from "../model/call-events.js";
import type { Draft } from "../model/draft.js";
import {
  callOf,
  type DecidedJob,
  isFinished,
  isFromClient,
  type Job,
  type Send,
  type SendRef,
  type Verdict,
  withSend,
} from "../model/job.js";
import { addTo, type Run } from "../model/run.js";
import { itemSlotOf } from "../model/slots.js";
import { hasOpenWrite } from "../model/status.js";
import { countEdit, dropReadySends, mayRetry, takeSharedResult } from "../never-twice.js";
import { checkSend } from "../policy/checks.js";
import { checkLateMarks } from "../policy/late-marks.js";
import { checkResult, verdictOf } from "../policy/results.js";
import { finish } from "./finish.js";
import { setMarks } from "./marks.js";
import { spendObservedQuotas, spendQuotas } from "./quotas.js";

const RETRY_BACKOFF = { firstMs: 100, longestMs: 10_000 };

/** Sends what a job has ready, and finishes the job when all is answered and nothing stands in the way. */
export function progress(draft: Draft, job: DecidedJob): void {
  const call = callOf(draft.workflow, job);
  const mayStart = draft.gate.canSend || job.detached || job.native || (job.use === undefined && job.origin !== "undo");
  let current = job;
  while (mayStart && hasSendDue(draft.run, current, call)) {
    const index = current.sends.findIndex(({ status }) => status === "ready");
    const send = current.sends[index];
    if (send) current = startSend(draft, call, { job: current, index, send });
  }
  if (mayFinish(draft.run, current)) finish(draft, current);
  else draft.saveJob(current);
}

/** A read that would change the run waits for an open write, which must be applied to the run that it was judged on. */
export function mayFinish(run: Run, job: DecidedJob): boolean {
  return isFinished(job) && (job.detached || job.writes || !hasOpenWrite(run));
}

/** Whether the job has a send that could go out now, were there a process to send it. */
export function hasSendDue(run: Run, { origin, sends }: Job, call: Call): boolean {
  if (run.frozen !== undefined && origin !== "undo" && origin !== "notify") return false;
  let room = call.each?.concurrency ?? 1;
  let isAnyReady = false;
  for (const { status } of sends ?? []) {
    if (status === "in_doubt" || (status === "sent" && --room === 0)) return false;
    isAnyReady ||= status === "ready";
  }
  return isAnyReady;
}

/** A first try meets the last checks, and is counted against quotas and `max_calls`. A retry is not counted again. */
function startSend(draft: Draft, call: Call, ref: SendRef): DecidedJob {
  const { job, index, send } = ref;
  if (send.tries > 0) return performSend(draft, call, ref);

  const denial = checkLateMarks(draft, job, call, send) ?? checkSend(draft, job, call, send) ?? spendQuotas(draft, ref);
  if (denial) {
    const refused = withSend(job, index, { status: "done", verdict: denial });
    return job.origin === "undo" ? dropReadySends(draft, refused) : refused;
  }
  const observed = spendObservedQuotas(draft, ref);
  countCalls(draft, observed, 1);
  setMarks(draft, observed);
  return performSend(draft, call, { job: observed, index, send });
}

/** Three kinds of send are done at once: one without `use`, a client's own, and a write that another run has made. */
function performSend(draft: Draft, call: Call, ref: SendRef): DecidedJob {
  const { job, index, send } = ref;
  const { use, arguments: args } = send;
  const done = (verdict: Verdict, more?: Partial<Send>) => withSend(job, index, { status: "done", verdict, ...more });
  if (use === undefined) return done({ outcome: "success", value: call.kind === "submit" ? args : undefined });
  if (job.native) {
    if (job.writes) countEdit(draft);
    draft.emit({ type: "permit", job, request: { use, arguments: args } });
    return done({ outcome: "success" });
  }
  const shared = send.tries === 0 && takeSharedResult(draft, job, send);
  if (shared) {
    const verdict = checkResult(draft, call, send, verdictOf({ kind: "result", result: shared.result }));
    const data = { job: job.id, tool: job.tool, arguments: job.given, outcome: verdict.outcome, fromRun: shared.from };
    draft.record("handed_over", data, job.actor);
    return done(verdict, { tries: 1, isCollected: true });
  }

  if (job.writes) recordIntent(draft, ref, use);
  const tries = send.tries + 1;
  const sent = withSend(job, index, { status: "sent", tries, sentAt: send.sentAt ?? draft.now });
  draft.emit({
    type: "send",
    job: sent,
    index,
    request: { use, arguments: args, timeoutMs: call.each?.timeoutMs ?? call.timeoutMs, relayed: job.relayed },
    backoffMs: mayRetry(job, call, tries) ? backoffMs(RETRY_BACKOFF, tries) : 0,
  });
  return sent;
}

/** This is committed before the write leaves, so that a crash can't hide that it may have happened. */
function recordIntent(draft: Draft, { job, index, send }: SendRef, use: string): void {
  if (job.origin !== "notify") countEdit(draft);
  const intent = { use, arguments: send.arguments, undoes: send.undoes?.step, ...sendId(job, index) };
  draft.record("intent", intent, job.actor);
  if (isFromClient(job)) draft.update({ lastWrite: { tool: job.tool, outcome: "running" } });
}

/** Adds to what `max_calls` counts. A call that never arrived is taken off again with -1. */
export function countCalls(draft: Draft, job: Job, amount: 1 | -1): void {
  const { id, maxCalls } = callOf(draft.workflow, job);
  if (maxCalls === undefined) return;
  const place = itemSlotOf(draft, job);
  if (place) draft.updateSlot(place, { sent: addTo(place.slot.sent ?? {}, id, amount) });
  else draft.update({ sent: addTo(draft.run.sent, id, amount) });
}
