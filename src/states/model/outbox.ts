import { EvaluationError, ROOT } from "../../workflow/index.js";
import type { Draft } from "./draft.js";
import type { Approval, Notice, Run } from "./run.js";
import { attempt, evaluateAll, runScope } from "./scope.js";

/** Queues the workflow's `notify` call, since the run has begun to wait for a person. */
export function notify(
  draft: Draft,
  reason: "approval" | "handoff" | "in_doubt" | "frozen",
  approval?: Approval,
): void {
  const call = draft.workflow.notify;
  if (!call) return;
  const { use } = call;
  const { gate, run } = draft;
  const result = {
    run: run.id,
    reason,
    approval: approval?.id ?? null,
    tool: approval?.tool ?? null,
    arguments: approval ? gate.mask(approval.arguments, run) : null,
    message: approval?.message === undefined ? null : gate.mask(approval.message, run),
    link: `${gate.cockpitUrl()}/${approval ? `approvals/${approval.id}` : `runs/${run.id}`}`,
  };
  const args = attempt(() => evaluateAll(draft, call.with, runScope(draft, { result })));
  if (args instanceof EvaluationError) {
    const refusal = {
      outcome: "refused",
      code: "requirement_failed",
      cause: args.message,
      rule: "notify.with",
    } as const;
    draft.record("call", { job: "notify", tool: use, origin: "notify", use, arguments: {}, ...refusal });
  } else {
    const notice: Notice = { type: "notify", use, arguments: args, ...(reason === "frozen" && { isOfFreeze: true }) };
    draft.update({ outbox: [...draft.run.outbox, notice] });
  }
}

/** Queues calls of the hooks. A process without tools leaves them for one with tools, if the run has hooks at all. */
export function queueHooks(draft: Draft, notices: readonly Exclude<Notice, { type: "notify" }>[]): void {
  if (!draft.run.hasHooks && !draft.gate.canSend) return;
  draft.update({ outbox: [...draft.run.outbox, ...notices.filter(({ state }) => state !== ROOT)] });
}

/** A frozen run holds back its notifications, except the one that tells of the freeze. */
export function dueNotices(run: Run): Notice[] {
  return run.outbox.filter((notice) => notice.type !== "notify" || notice.isOfFreeze || run.frozen === undefined);
}
