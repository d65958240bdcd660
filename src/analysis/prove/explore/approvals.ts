import { LIMITS } from "../../../common/limits.js";
import type { Approval, Run } from "../../../states/index.js";
import { picks } from "../../../workflow/index.js";
import { type Move, NOW } from "./move.js";
import type { Space } from "./space.js";

/** The approvals that a move is played with, beside those that its situation keeps. */
export function supposedApprovals(space: Space, run: Run, move: Move, isCrowded = false): Approval[] {
  const crowd = Array.from({ length: isCrowded ? LIMITS.openApprovalsPerRun : 0 }, () => PENDING);
  return [...crowd, ...standingApprovals(space, run, move)];
}

/** A caller may have had any call approved before, so its approvals are not kept: there is one whenever it is needed. */
function standingApprovals({ workflow }: Space, run: Run, move: Move): Approval[] {
  const job = move.type === "looked up" && move.job.origin === "caller" ? move.job : undefined;
  const call = move.type === "call" ? move.call : workflow.calls.get(job?.call ?? "");
  const use = move.type === "call" ? move.use : job?.use;
  const askers = [call, ...workflow.rules.filter(({ selector }) => picks(selector, use))];
  // Any active state may be the one that passes a tool through.
  const visits = run.active.filter(({ state }) => !call || state === call.state);
  return askers.flatMap((asker, index) => {
    if (!asker?.approval) return [];
    const { by, signers, message } = asker.approval;
    const question = { call: call?.id ?? "", use, by, signers, message: message && "" };
    return visits.map(({ serial: visit }): Approval => {
      return { ...PENDING, ...question, id: `approved-${index}-${visit}`, status: "approved", visit };
    });
  });
}

const PENDING: Approval = {
  id: "pending",
  status: "pending",
  by: "operator",
  call: "",
  tool: "",
  visit: 0,
  arguments: null,
  expiresAt: NOW + 1,
  waitMs: 0,
};
