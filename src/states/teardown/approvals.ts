import type { Draft } from "../model/draft.js";
import type { Approval } from "../model/run.js";
import { isOpen } from "../model/status.js";

export function closeApproval(draft: Draft, approval: Approval, status: "used" | "expired" | "stale"): void {
  const { id, tool } = approval;
  draft.updateApproval(id, { status, arguments: null, edits: undefined, message: undefined });
  if (approval.status !== "denied") draft.record("approval_closed", { approval: id, tool, status });
}

export function expireApprovals(draft: Draft): void {
  for (const one of draft.run.approvals) {
    if (isOpen(one) && one.expiresAt <= draft.now) closeApproval(draft, one, "expired");
  }
}

export function voidApprovals(draft: Draft, isVoid: (approval: Approval) => boolean): void {
  for (const one of draft.run.approvals) if (isOpen(one) && isVoid(one)) closeApproval(draft, one, "stale");
}

const CLOSED_AS: Record<Approval["status"], string> = {
  pending: "is pending",
  approved: "was already approved",
  denied: "was already denied",
  used: "was already used",
  expired: "has expired",
  stale: "is stale: the run has moved on since it was asked for",
};

/** What became of an approval, as the end of a sentence. */
export function closedAs({ status, isSuperseded }: Approval): string {
  return isSuperseded ? "is stale: its message has changed since it was asked for" : CLOSED_AS[status];
}
