import type { Draft } from "../draft.js";
import { noteOutcome } from "../minions/calls.js";
import { currentStateWithin, failState } from "../moves/visits.js";
import type { Job, Verdict } from "../run.js";
import { isInDoubt } from "../status.js";
import { keep } from "./hand-over.js";
import { replyOf, wasSent } from "./job.js";
import { forOtherRuns } from "./other-runs.js";

export function answerCaller(draft: Draft, job: Job, verdict: Verdict): void {
  const reply = replyOf(verdict);
  if (job.minion !== undefined) {
    noteOutcome(draft, job, verdict);
    draft.emit({ type: "reply", id: job.id, reply, isPlain: job.detached });
    return;
  }
  const sent = job.writes && wasSent(job);
  if (sent) draft.update({ lastWrite: { tool: job.tool, outcome: reply.outcome, code: reply.code } });
  // A write that never arrived leaves nothing to hand over: the same call made again is to be sent.
  const write =
    sent && verdict.code !== "unavailable" && verdict.code !== "circuit_open"
      ? { job: job.id, tool: job.tool, given: job.given, reply, ...forOtherRuns(draft, job, reply) }
      : undefined;
  const kept = write && job.unheard;
  if (kept) keep(draft, write);
  if (!job.asOperator) countRefusals(draft, verdict);
  draft.emit({ type: "reply", id: job.id, reply, write, kept, isPlain: job.detached });
}

function countRefusals(draft: Draft, { outcome }: Verdict): void {
  const { run, workflow } = draft;
  // A run that offers nothing is not to be failed for being asked.
  if (run.ended || run.frozen !== undefined || isInDoubt(run)) return;
  const limit = workflow.limits.refusalsInARow;
  const count = outcome === "refused" ? run.refusalsInARow + 1 : 0;
  if (count !== run.refusalsInARow) draft.update({ refusalsInARow: count > limit ? 0 : count });
  if (count <= limit) return;
  const message = `More than ${limit} calls in a row were refused.`;
  failState(draft, currentStateWithin(draft, workflow.root).name, { code: "state_failed", message });
}
