import { progress } from "../execution/sends.js";
import type { Draft } from "../model/draft.js";
import { PAWL } from "../model/events.js";
import { type DecidedJob, readySend } from "../model/job.js";
import { dueNotices, notify } from "../model/outbox.js";
import type { Notice } from "../model/run.js";
import { handoffs } from "../model/status.js";
import { writes } from "../policy/tools.js";

export function announceHandoffs(draft: Draft): void {
  if (draft.run.ended || !draft.workflow.notify) return;
  for (const { serial, announced } of handoffs(draft.workflow, draft.run)) {
    if (announced) continue;
    draft.updateVisit(serial, { announced: true });
    notify(draft, "handoff");
  }
}

/** Turns the outbox into effects. A notice leaves it in the same commit, so none is delivered twice. */
export function deliverNotices(draft: Draft): void {
  const due = draft.gate.canSend ? dueNotices(draft.run) : [];
  if (!due.length) return;
  draft.update({ outbox: draft.run.outbox.filter((notice) => !due.includes(notice)) });
  for (const notice of due) {
    if (notice.type === "notify") progress(draft, notifyJob(draft, notice));
    else draft.emit({ type: "hook", notice });
  }
}

/** The job is detached, so that a slow or lost notification never holds up the run that it is about. */
function notifyJob(draft: Draft, { use, arguments: args }: Notice & { type: "notify" }): DecidedJob {
  return {
    id: `notify-${draft.nextSerial()}`,
    origin: "notify",
    actor: PAWL,
    tool: use,
    use,
    visit: 0,
    given: {},
    writes: writes({ use }, draft.gate.catalog),
    detached: true,
    sends: [readySend(use, args)],
  };
}
