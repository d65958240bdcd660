import { isCommand } from "../../workflow/shell.js";
import type { Draft } from "../model/draft.js";
import { type DecidedJob, type Job, replyOf, type Verdict, wasSent } from "../model/job.js";
import { marksMissing } from "../model/marks.js";
import { type Reply, shorten, textOf } from "../model/reply.js";
import { slotOf } from "../model/slots.js";
import { currentStateWithin } from "../model/states.js";
import { isHalted, isInDoubt } from "../model/status.js";
import { saveResult, toFinishedWrite } from "../never-twice.js";
import { marksSetBy } from "../policy/rules.js";

const LONGEST_KEPT_RESULT = 4000;

export function answerCaller(draft: Draft, job: DecidedJob, verdict: Verdict): void {
  const reply = replyOf(verdict);
  if (job.minion !== undefined) {
    if (verdict.outcome === "success") noteMinionSuccess(draft, job, reply);
    draft.emit({ type: "reply", id: job.id, reply, isPlain: job.detached });
    return;
  }
  const hasWritten = job.writes && wasSent(job);
  if (hasWritten) draft.update({ lastWrite: { tool: job.tool, outcome: reply.outcome, code: reply.code } });
  const write = hasWritten ? toFinishedWrite(draft, job, reply) : undefined;
  const kept = write && job.unheard;
  if (kept) saveResult(draft, write);
  // A client asks for resources and completions by itself, which says nothing of whether the model is stuck.
  if (!job.asOperator && !job.relayed) countRefusals(draft, verdict);
  // A new mark may change the offer and the instructions, of which the caller must then be told.
  const isPlain = job.detached && !marksMissing(marksSetBy(draft.workflow, job), job.marks).length;
  draft.emit({ type: "reply", id: job.id, reply, write, kept, isPlain });
}

/** A minion's calls are noted in its slot, and not in the run, where the client's briefing would show them. */
function noteMinionSuccess(draft: Draft, job: Job, reply: Reply): void {
  const place = slotOf(draft.workflow, draft.run, job.minion);
  if (!place || place.slot.status === "done") return;
  if (job.writes) {
    const result = shorten(textOf(reply.result), LONGEST_KEPT_RESULT);
    const write = {
      minion: job.minion ?? "",
      tool: job.tool,
      arguments: job.given,
      result,
      ...(isCommand(draft.workflow, job.use) && { isCommand: true as const }),
    };
    draft.updateSlot(place, { hasActed: true, writes: [...(place.slot.writes ?? []), write] });
  } else if (!place.slot.hasActed) {
    draft.updateSlot(place, { hasActed: true });
  }
}

function countRefusals(draft: Draft, { outcome }: Verdict): void {
  const { run, workflow } = draft;
  // A run that offers nothing is not to be failed for being asked.
  if (isHalted(run) || isInDoubt(run)) return;
  const limit = workflow.limits.refusalsInARow;
  const count = outcome === "refused" ? run.refusalsInARow + 1 : 0;
  if (count !== run.refusalsInARow) draft.update({ refusalsInARow: count > limit ? 0 : count });
  if (count <= limit) return;
  const message = `More than ${limit} calls in a row were refused.`;
  draft.failState(currentStateWithin(draft.run, workflow.root).name, message);
}
