import type { Json } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import type { ApprovalRule, Call } from "../../workflow/index.js";
import type { Snapshot } from "../model/gate.js";
import type { CallInput } from "../model/inputs.js";
import { type DecidedJob, type Denial, NO_RULES, type PendingJob, refusal, ruleOf, type Send } from "../model/job.js";
import type { Approval, Run } from "../model/run.js";
import { attempt, callScope, evaluateText } from "../model/scope.js";
import { liveSlotOf } from "../model/slots.js";
import { isOpen } from "../model/status.js";
import { isSameCall } from "../never-twice.js";

/** What a person is to be asked. */
export interface ApprovalRequest {
  readonly rule: ApprovalRule;
  readonly arguments: Json;
  readonly message: string | undefined;
  /** The pending approval that asks this already. */
  readonly pending: Approval | undefined;
  /** Approvals of the same arguments that showed another message, and so no longer count. */
  readonly superseded: readonly Approval[];
}

type ApprovalDecision =
  | { readonly is: "allow"; readonly approval?: Approval }
  | { readonly is: "deny"; readonly denial: Denial }
  | { readonly is: "needs_approval"; readonly request: ApprovalRequest };

/**
 * Whether a person's yes, where one is needed, covers exactly this call: its arguments, and the message that they were
 * shown. A no covers the arguments, whatever the message. Throws when the rule can't be evaluated.
 */
export function checkApproval(snapshot: Snapshot, job: DecidedJob, call: Call): ApprovalDecision {
  const rule = call.approval;
  if (!rule) return { is: "allow" };
  const { gate, run } = snapshot;
  const { evaluator } = gate;
  const sends = job.sends.filter(({ status }) => status === "ready");
  const scopeOf = (send: Send, now: number) =>
    callScope({ gate, run, now }, call, { ...send.named, args: send.arguments });
  const needing = sends.find((send) => !rule.when || evaluator.holds(rule.when, scopeOf(send, snapshot.now)));
  if (!needing) return { is: "allow" };

  const args = job.batch ? sends.map((send) => send.arguments) : needing.arguments;
  const alike = run.approvals.filter(
    (one) => one.call === call.id && one.visit === job.visit && isOpen(one) && evaluator.same(one.arguments, args),
  );
  const denied = alike.find(({ status }) => status === "denied");
  if (denied) return { is: "deny", denial: denialBy(snapshot, denied) };

  const messageAt = (now: number) => rule.message && evaluateText(snapshot, rule.message, scopeOf(needing, now));
  const message = messageAt(snapshot.now);
  const match = alike.find((approval) => {
    if (message === undefined || evaluator.same(message, approval.message ?? null)) return true;
    // With the clock set back to the time of asking, a message that differs only through `now` is the same again.
    const then = attempt(() => messageAt(approval.expiresAt - rule.expiresMs));
    return typeof then === "string" && evaluator.same(then, approval.message ?? null);
  });
  if (match?.status === "approved") return { is: "allow", approval: match };

  // Another minion's approval stays, since its message may be about its own item.
  const superseded = match ? [] : alike.filter(({ minion }) => minion === job.minion);
  const others = run.approvals.filter((one) => one.status === "pending" && !superseded.includes(one));
  if (!match && others.length >= LIMITS.openApprovalsPerRun) {
    const text = `${LIMITS.openApprovalsPerRun} approvals are pending already. Wait until a person has decided some.`;
    return { is: "deny", denial: refusal(ruleOf(call, "approval"), "rate_limited", text) };
  }
  return { is: "needs_approval", request: { rule, arguments: args, message, pending: match, superseded } };
}

/** The newest approval that a step has asked for in this visit. */
export function approvalOfStep({ approvals }: Run, call: string | undefined, visit: number): Approval | undefined {
  return approvals.findLast((one) => one.call === call && one.visit === visit);
}

export function isRefused({ status }: Approval): boolean {
  return status === "denied" || status === "expired";
}

/** A step that is begun again after its approval was denied or expired is refused, or it would ask for ever. */
export function checkStepApproval(snapshot: Snapshot, { call, visit, facts }: PendingJob): Denial | undefined {
  const approval = facts ? undefined : approvalOfStep(snapshot.run, call, visit);
  return approval && isRefused(approval) ? denialBy(snapshot, approval) : undefined;
}

/** A minion's call that is made again after its approval expired is refused, or it would ask for ever. */
export function checkMinionApproval(snapshot: Snapshot, input: CallInput): Denial | undefined {
  const { gate, run } = snapshot;
  const asked = liveSlotOf(gate.workflow, run, input.minion)?.slot.asked;
  const expired = asked && run.approvals.find(({ id, status }) => id === asked.approval && status === "expired");
  return expired && isSameCall(asked.tool, asked.arguments, input) ? denialBy(snapshot, expired) : undefined;
}

function denialBy({ gate }: Snapshot, { call, tool, status, reason }: Approval): Denial {
  const denied = `A person denied ${tool}${reason ? `: ${reason}` : "."}`;
  const rule = ruleOf(gate.workflow.calls.get(call) ?? NO_RULES, "approval");
  return refusal(rule, "denied", status === "expired" ? `The approval for ${tool} expired.` : denied);
}
