import { EvaluationError } from "../workflow/index.js";
import { readySend } from "./calls/job.js";
import { progress } from "./calls/progress.js";
import type { Draft } from "./draft.js";
import { PAWL } from "./events.js";
import { writes } from "./offer/tools.js";
import type { Job, Notice, Run } from "./run.js";
import { attempt, evaluateAll, runScope } from "./scope.js";
import { handoffs } from "./status.js";

/** Queues the workflow's `notify` call, since the run has begun to wait for a person. */
export function notify(draft: Draft, reason: "approval" | "handoff" | "in_doubt" | "frozen", approval?: string): void {
  const call = draft.workflow.notify;
  if (!call) return;
  const { use } = call;
  const result = { run: draft.run.id, reason, approval: approval ?? null };
  const args = attempt(() => evaluateAll(draft, call.with, runScope(draft, { result })));
  if (args instanceof EvaluationError) {
    const refusal = { outcome: "refused", code: "requirement_failed", cause: args.message } as const;
    draft.record("call", { job: "notify", tool: use, origin: "notify", use, arguments: {}, ...refusal });
  } else {
    const notice: Notice = { type: "notify", use, arguments: args, ...(reason === "frozen" && { isOfFreeze: true }) };
    draft.update({ outbox: [...draft.run.outbox, notice] });
  }
}

export function announceHandoffs(draft: Draft): void {
  if (draft.run.ended || !draft.workflow.notify) return;
  for (const { serial, announced } of handoffs(draft.workflow, draft.run)) {
    if (announced) continue;
    draft.updateVisit(serial, { announced: true });
    notify(draft, "handoff");
  }
}

/** A frozen run holds back its notifications, except the one that tells of the freeze. */
export function dueNotices(run: Run): Notice[] {
  return run.outbox.filter((notice) => notice.type !== "notify" || notice.isOfFreeze || run.frozen === undefined);
}

/** Hands the outbox to the shell. A notice leaves it in the same commit, so none is delivered twice. */
export function deliverNotices(draft: Draft): void {
  const due = draft.gate.canSend ? dueNotices(draft.run) : [];
  if (!due.length) return;
  draft.update({ outbox: draft.run.outbox.filter((notice) => !due.includes(notice)) });
  for (const notice of due) {
    if (notice.type === "notify") progress(draft, notifyJob(draft, notice));
    else draft.emit({ type: "hook", notice });
  }
}

/** Detached, so that a slow or lost notification never holds up the run that it is about. */
function notifyJob(draft: Draft, { use, arguments: args }: Notice & { type: "notify" }): Job {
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
