import { PawlError } from "../../../common/errors.js";
import type { Draft } from "../../model/draft.js";
import type { Approval } from "../../model/run.js";
import { closedAs } from "../../teardown/approvals.js";

interface ApprovalInput {
  readonly approval: string;
  readonly actor: string;
}

export function decideApproval(draft: Draft, input: ApprovalInput & { approve: boolean; reason?: string }): void {
  const approval = pendingApproval(draft, input.approval);
  const { reason, actor } = input;
  const decision = input.approve ? "approved" : "denied";
  draft.markUsed();
  draft.updateApproval(approval.id, { status: decision, decidedBy: actor, reason });
  draft.record("approval_decided", { approval: approval.id, tool: approval.tool, decision, reason }, actor);
}

/** A user answered a question after its approval was closed. That changes nothing, but the ledger must show it. */
export function recordLateDecision(draft: Draft, input: ApprovalInput & { approve: boolean }): void {
  const { approval, approve, actor } = input;
  const tool = draft.run.approvals.find(({ id }) => id === approval)?.tool;
  draft.record("late_decision", { approval, tool, decision: approve ? "approved" : "denied" }, actor);
}

export function recordReveal(draft: Draft, { approval, actor }: ApprovalInput): void {
  draft.record("approval_revealed", { approval, tool: pendingApproval(draft, approval).tool }, actor);
}

function pendingApproval({ run }: Draft, id: string): Approval {
  const approval = run.approvals.find((candidate) => candidate.id === id);
  const hint = "`pawl approvals` lists the ones that are waiting.";
  if (!approval) throw new PawlError("unknown_approval", `There is no open approval ${id}.`, { hint });
  if (approval.status !== "pending") throw new PawlError("refused", `Approval ${id} ${closedAs(approval)}.`, { hint });
  return approval;
}
