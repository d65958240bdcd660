import { PawlError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import type { ApprovalRule, Call } from "../../workflow/index.js";
import type { Draft } from "../draft.js";
import { pauseMinion } from "../minions/calls.js";
import { markUsed } from "../moves/timers.js";
import { notify } from "../notices.js";
import { textReply } from "../reply.js";
import type { Approval, Job, Send, Verdict } from "../run.js";
import { attempt, callScope, evaluateText } from "../scope.js";
import { callersPart, sendId } from "./job.js";
import { forgetRefusedStep } from "./refused-steps.js";

/** Enough of a run's id to tell it from any other. */
const RUN_PREFIX_LENGTH = 10;
/** Closed approvals stay a while, so that a late `approve` can be told what became of them. */
const CLOSED_APPROVALS_KEPT = 32;

const CLOSED_AS: Record<Exclude<Approval["status"], "pending">, string> = {
  approved: "was already approved",
  denied: "was already denied",
  used: "was already used",
  expired: "has expired",
  stale: "is stale: the run has moved on since it was asked for",
};

/**
 * Whether a person's yes, where one is needed, covers exactly this call: its arguments, and the message that they were
 * shown. A no covers the arguments, whatever the message. Throws when the rule can't be evaluated.
 */
export function seekApproval(draft: Draft, job: Job, call: Call): "granted" | "pending" | Verdict {
  const rule = call.approval;
  if (!rule) return "granted";
  const { gate } = draft;
  const sends = job.sends?.filter(({ status }) => status === "ready") ?? [];
  const scopeOf = (send: Send, now = draft.now) =>
    callScope({ gate, run: draft.run, now }, call, { ...send.named, args: send.arguments });
  const { when } = rule;
  const { evaluator } = gate;
  const needing = sends.find((send) => !when || evaluator.holds(when, scopeOf(send)));
  if (!needing) return "granted";

  const shown = job.batch ? sends.map((send) => send.arguments) : needing.arguments;
  const alike = draft.run.approvals.filter(
    (approval) =>
      approval.call === call.id &&
      approval.visit === job.visit &&
      isOpen(approval) &&
      evaluator.same(approval.arguments, shown),
  );
  const denied = alike.find(({ status }) => status === "denied");
  if (denied) return denial(denied);

  const messageAt = (now: number) => rule.message && evaluateText(draft, rule.message, scopeOf(needing, now));
  const message = messageAt(draft.now);
  const match = alike.find((approval) => {
    if (message === undefined || evaluator.same(message, approval.message ?? null)) return true;
    // With the clock set back to the time of asking, a message that differs only through `now` is the same again.
    const then = attempt(() => messageAt(approval.expiresAt - rule.expiresMs));
    return typeof then === "string" && evaluator.same(then, approval.message ?? null);
  });
  if (match?.status === "approved") {
    close(draft, match, "used");
    if (job.origin === "step") forgetRefusedStep(draft, call);
    return "granted";
  }
  // Another minion's approval stays, since its message may be about its own item.
  for (const approval of match ? [] : alike) if (approval.minion === job.minion) supersede(draft, approval);
  if (!match && draft.run.approvals.filter(({ status }) => status === "pending").length >= LIMITS.openApprovalsPerRun) {
    const text = `${LIMITS.openApprovalsPerRun} approvals are pending already. Wait until a person has decided some.`;
    return { outcome: "refused", code: "rate_limited", message: text };
  }

  // A step has one set of arguments at a time, so an approval of its earlier ones is of no more use.
  if (!match && job.origin === "step") voidApprovals(draft, (approval) => approval.call === call.id);
  const approval = match ?? ask(draft, job, rule, shown, message);
  if (job.origin === "caller") keepWaiting(draft, job, approval);
  return "pending";
}

function ask(draft: Draft, job: Job, rule: ApprovalRule, args: Json, message: string | undefined): Approval {
  const { by, waitMs, expiresMs } = rule;
  const { tool, use, visit, minion, call = "" } = job;
  const id = `${draft.run.id.slice(0, RUN_PREFIX_LENGTH)}-${draft.nextSerial()}`;
  const expiresAt = draft.now + expiresMs;
  const approval: Approval = {
    id,
    status: "pending",
    by,
    call,
    use,
    tool,
    visit,
    arguments: args,
    message,
    expiresAt,
    waitMs,
    minion,
  };

  const closed = draft.run.approvals.filter((other) => !isOpen(other));
  const forgotten = new Set(closed.slice(0, -CLOSED_APPROVALS_KEPT));
  draft.update({ approvals: [...draft.run.approvals.filter((other) => !forgotten.has(other)), approval] });
  draft.record("approval_requested", { approval: id, tool, arguments: args, by, message }, job.actor);
  notify(draft, "approval", id);
  return approval;
}

function keepWaiting(draft: Draft, job: Job, approval: Approval): void {
  pauseMinion(draft, job, approval);
  if (job.patient && approval.waitMs > 0) {
    draft.emit({ type: "await_approval", id: job.id, approval: approval.id, waitMs: approval.waitMs });
    return;
  }
  const previous = draft.run.approvals.findLast(({ id, call }) => call === approval.call && id !== approval.id);
  const why =
    previous && `Approval ${previous.id} ${isOpen(previous) ? "is for other arguments" : closedAs(previous)}. `;
  const text = `${why ?? ""}${pendingText(approval)}\nOnce it is approved, make the same call again.`;
  const reply = { ...textReply("running", "approval_pending", text), approval: approval.id };
  const { origin, minion, call, use, actor } = job;
  const { outcome, code } = reply;
  const args = { arguments: approval.arguments, ...callersPart(job, approval.arguments) };
  draft.record("call", { ...sendId(job, 0), origin, minion, call, use, ...args, outcome, code }, actor);
  draft.emit({ type: "reply", id: job.id, reply });
}

/** It names no command, since a model that has a shell could run it. */
export function pendingText({ tool, minion }: Approval, mayName = minion === undefined): string {
  return `${mayName ? tool : "The run"} is waiting for a person's approval. A person must decide this, and you can't.`;
}

export function denial({ tool, status, reason }: Approval): Verdict {
  const message =
    status === "expired"
      ? `The approval for ${tool} expired.`
      : `A person denied ${tool}${reason ? `: ${reason}` : "."}`;
  return { outcome: "refused", code: "denied", message };
}

interface ApprovalInput {
  readonly approval: string;
  readonly actor: string;
}

export function decide(draft: Draft, input: ApprovalInput & { approve: boolean; reason?: string }): void {
  const approval = pendingApproval(draft, input.approval);
  const { reason, actor } = input;
  const decision = input.approve ? "approved" : "denied";
  markUsed(draft);
  revise(draft, approval, { status: decision, decidedBy: actor, reason });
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

/** The start of the id of the run that an approval belongs to. */
export function runPrefixOf(approvalId: string): string {
  return approvalId.split("-")[0] ?? "";
}

export function expireApprovals(draft: Draft): void {
  for (const approval of draft.run.approvals) {
    if (isOpen(approval) && approval.expiresAt <= draft.now) close(draft, approval, "expired");
  }
}

export function voidApprovals(draft: Draft, isVoid: (approval: Approval) => boolean): void {
  for (const approval of draft.run.approvals) if (isOpen(approval) && isVoid(approval)) close(draft, approval, "stale");
}

/** An open approval still bears on a call. A denial does too, so that a model can't wear a person down. */
export function isOpen({ status }: Approval): boolean {
  return status === "pending" || status === "approved" || status === "denied";
}

function closedAs({ status, isSuperseded }: Approval): string {
  if (isSuperseded) return "is stale: its message has changed since it was asked for";
  return status === "pending" ? "is pending" : CLOSED_AS[status];
}

function supersede(draft: Draft, approval: Approval): void {
  close(draft, approval, "stale");
  revise(draft, approval, { isSuperseded: true });
}

function close(draft: Draft, approval: Approval, status: "used" | "expired" | "stale"): void {
  revise(draft, approval, { status, arguments: null, message: undefined });
  if (approval.status !== "denied")
    draft.record("approval_closed", { approval: approval.id, tool: approval.tool, status });
}

function revise(draft: Draft, { id }: Approval, patch: Partial<Approval>): void {
  draft.update({ approvals: draft.run.approvals.map((other) => (other.id === id ? { ...other, ...patch } : other)) });
}
