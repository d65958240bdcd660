import { PawlError } from "../../../common/errors.js";
import { LOCAL } from "../../../common/identity.js";
import type { Draft } from "../../model/draft.js";
import type { OperatorInput } from "../../model/inputs.js";
import type { Approval } from "../../model/run.js";
import { isAddressedTo, isCallerOf, signaturesLeft, whyNotSigner } from "../../policy/signers.js";
import { closedAs } from "../../teardown/approvals.js";

const HOW_TO_LIST = { hint: "`pawl approvals` lists the ones that are waiting.", formHint: "" };

interface ApprovalInput {
  readonly approval: string;
  readonly actor: string;
}

/** A yes counts only from someone whom `from` and `count` allow. Any operator may say no, since that releases nothing. */
export function decideApproval(draft: Draft, input: OperatorInput & { type: "decide" }): void {
  const { approve, reason, actor, identity = LOCAL } = input;
  if (input.asApprover) checkApprover(draft, input);
  const approval = pendingApproval(draft, input.approval);
  const { id, tool, signers, signedBy = [] } = approval;
  const objection = approve && whyNotSigner(approval, identity);
  if (objection) {
    const hint = "Each person approves with a token of their own: `pawl approve ID --token TOKEN`.";
    const formHint = "Each person signs in with a token of their own.";
    throw new PawlError("refused", `Approval ${id} ${objection}.`, { hint, formHint });
  }
  const { person } = identity;
  const signer = approve && signers ? person : undefined;
  if (signer !== undefined && signedBy.includes(signer)) {
    throw new PawlError("refused", `Already signed by you. It waits for ${signaturesLeft(approval)} more.`);
  }

  draft.markUsed();
  const left = signaturesLeft(approval) - 1;
  if (signer !== undefined) draft.updateApproval(id, { signedBy: [...signedBy, signer] });
  if (signer !== undefined && left > 0) {
    draft.record("approval_signed", { approval: id, tool, person: signer, left }, actor);
  } else {
    const decision = approve ? "approved" : "denied";
    draft.updateApproval(id, { status: decision, decidedBy: actor, reason });
    draft.record("approval_decided", { approval: id, tool, decision, reason, person }, actor);
  }
}

/** To an approver, an approval that is addressed to others looks like none. */
function checkApprover({ run }: Draft, { approval: id, identity = LOCAL }: OperatorInput & { type: "decide" }): void {
  const approval = run.approvals.find((candidate) => candidate.id === id);
  if (!approval || !isAddressedTo(approval, identity)) throw unknownApproval(id);
  if (isCallerOf(approval, identity))
    throw new PawlError("refused", `Approval ${id} needs someone other than its caller.`);
}

export function unknownApproval(id: string): PawlError {
  return new PawlError("unknown_approval", `The approval ${id} is unknown.`, HOW_TO_LIST);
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
  if (!approval) throw new PawlError("unknown_approval", `There is no open approval ${id}.`, HOW_TO_LIST);
  if (approval.status !== "pending")
    throw new PawlError("refused", `Approval ${id} ${closedAs(approval)}.`, HOW_TO_LIST);
  return approval;
}
