import { LIMITS } from "../../../common/limits.js";
import type { Approval, Run } from "../../../states/index.js";
import { type Move, NOW } from "./move.js";
import type { Space } from "./space.js";

/** The approvals that a move is played with, beside those that its situation keeps. */
export function supposedApprovals(space: Space, run: Run, move: Move, isCrowded = false): Approval[] {
  const crowd = Array.from({ length: isCrowded ? LIMITS.openApprovalsPerRun : 0 }, () => approval("", 0, "pending"));
  return [...crowd, ...standingApproval(space, run, move)];
}

/** A caller may have had any call approved before, so its approvals are not kept: there is one whenever it is needed. */
function standingApproval({ workflow }: Space, run: Run, move: Move): Approval[] {
  const job = move.type === "looked up" && move.job.origin === "caller" ? move.job : undefined;
  const call = move.type === "call" ? move.call : workflow.calls.get(job?.call ?? "");
  const visit = run.active.find(({ state }) => state === call?.state);
  return call?.approval && visit ? [approval(call.id, visit.serial, "approved")] : [];
}

function approval(call: string, visit: number, status: Approval["status"]): Approval {
  return {
    id: status,
    status,
    by: "operator",
    call,
    tool: call,
    visit,
    arguments: null,
    expiresAt: NOW + 1,
    waitMs: 0,
  };
}
