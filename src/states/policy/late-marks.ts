import type { Call } from "../../workflow/index.js";
import type { Snapshot } from "../model/gate.js";
import { type DecidedJob, type Denial, refusal, type Send } from "../model/job.js";
import { asJudged, marksMissing, marksOf, seenBy } from "../model/marks.js";
import { attempt } from "../model/scope.js";
import { approvalRulesFor, isAskedFor } from "./approvals.js";
import { checkRequirements } from "./checks.js";
import { marksSetBy } from "./rules.js";

/**
 * Judges a send again if another call has set a mark since its job was decided, as can happen between the items of a
 * batch. A job that is under way can't wait for a person, so a send that would now need one is refused.
 */
export function checkLateMarks(whole: Snapshot, job: DecidedJob, call: Call, send: Send): Denial | undefined {
  if (!job.marks) return undefined;
  const { workflow } = whole.gate;
  const snapshot = seenBy(whole, job.minion);
  const late = marksMissing(marksOf(snapshot.run), [...job.marks, ...marksSetBy(workflow, job)]);
  if (!late.length) return undefined;

  const denial = checkRequirements(snapshot, job, call, send);
  if (denial) return denial;
  const unmet = approvalRulesFor(workflow, job, call).find((rule) => {
    const isAsked = (at: Snapshot) => attempt(() => isAskedFor(at, rule, send));
    return isAsked(snapshot) !== false && isAsked(asJudged(whole, job)) !== true;
  });
  const message = `${job.tool} has come to need an approval, since the run was marked ${late.join(" and ")} meanwhile.`;
  return unmet && refusal(unmet.source, "requirement_failed", message);
}
