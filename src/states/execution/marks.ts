import { keepsMarks } from "../../workflow/index.js";
import type { Draft } from "../model/draft.js";
import type { Job } from "../model/job.js";
import { marksMissing, marksOf, mergeMarks } from "../model/marks.js";
import type { Run } from "../model/run.js";
import { slotOf } from "../model/slots.js";
import { rulesFor } from "../policy/rules.js";

/**
 * Sets the marks of the rules that pick a job, as its call goes out. They are committed before it leaves, so every call
 * that could carry what it brings back is judged with them. Marks that are set already leave the run as it is.
 */
export function setMarks(draft: Draft, job: Job): void {
  for (const { name: rule, marks } of rulesFor(draft.workflow, job)) {
    if (!marks.length) continue;
    const place = slotOf(draft.workflow, draft.run, job.minion);
    const isPrivate = place !== undefined && keepsMarks(draft.workflow, place.state);
    const added = isPrivate ? marksMissing(marks, place.slot.marks) : marksToSpread(draft.run, marks);
    if (!added.length) continue;

    if (isPrivate) draft.updateSlot(place, { marks: mergeMarks(place.slot.marks, added) });
    else markRun(draft, added);
    const minion = isPrivate ? job.minion : undefined;
    draft.record("marked", { marks: added, rule, job: job.id, tool: job.tool, minion }, job.actor);
  }
}

/** Those of `marks` that the run lacks, or that one of its conversations does. */
function marksToSpread(run: Run, marks: readonly string[]): string[] {
  const holders = [marksOf(run), ...(run.conversations ?? []).map((conversation) => conversation.marks)];
  return marks.filter((mark) => holders.some((held) => !held.includes(mark)));
}

function markRun(draft: Draft, added: readonly string[]): void {
  const { marks, conversations } = draft.run;
  draft.update({
    marks: mergeMarks(marks, added),
    conversations: conversations?.map(({ id, marks: held }) => ({ id, marks: mergeMarks(held, added) })),
  });
}
