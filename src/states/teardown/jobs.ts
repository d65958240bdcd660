import { isCommand } from "../../workflow/shell.js";
import { recordCall } from "../model/call-events.js";
import type { Draft } from "../model/draft.js";
import { hasCaller, isUnderWay, type Job, replyOf, unsent, type Verdict, wasSent, withSends } from "../model/job.js";
import { dropReadySends, takeOverSends } from "../never-twice.js";

export const MOVED_ON: Verdict = {
  outcome: "failure",
  code: "cancelled",
  message: "The run moved on before the call was answered.",
};

/** Drops a job that the run no longer needs. A write that was sent stays until it is answered, which a command soon is. */
export function cancelJob(draft: Draft, job: Job, message = MOVED_ON.message): void {
  if (job.writes && job.sends && wasSent(job)) {
    draft.saveJob(dropReadySends(draft, job));
    // It must not keep the rights of a state that the run has left.
    if (isCommand(draft.workflow, job.use)) draft.emit({ type: "abort", id: job.id });
    return;
  }
  const verdict: Verdict = { ...MOVED_ON, message };
  const ended = job.sends ? job : withSends(job, [unsent(job.given, verdict)]);
  for (const [index, send] of ended.sends.entries()) {
    if (send.status !== "ready") recordCall(draft, ended, index, send.verdict ?? verdict);
  }
  draft.removeJob(job.id);
  draft.emit({ type: "abort", id: job.id });
  if (hasCaller(job)) draft.reply(job.id, replyOf(verdict));
}

/** Settles what a process that is gone had under way. Nobody is left to hear a caller's read, so it is cancelled. */
export function takeOverJobs(draft: Draft): void {
  for (const job of draft.run.jobs.filter(isUnderWay)) {
    if (job.sends && (job.writes || job.origin !== "caller")) takeOverSends(draft, job);
    else cancelJob(draft, job, "The process that had the call ended.");
  }
}
