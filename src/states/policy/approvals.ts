import type { Json } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import {
  type ApprovalRule,
  type Call,
  EvaluationError,
  type Rule,
  type Scope,
  type Workflow,
} from "../../workflow/index.js";
import { editsOf } from "../model/call-events.js";
import { type Snapshot, sameJson } from "../model/gate.js";
import type { CallInput } from "../model/inputs.js";
import {
  type DecidedJob,
  type Denial,
  type Job,
  NO_RULES,
  type PendingJob,
  type RuleRef,
  refusal,
  ruleOf,
  type Send,
} from "../model/job.js";
import type { Approval, Run } from "../model/run.js";
import { attempt, callScope, evaluateText, runScope } from "../model/scope.js";
import { liveSlotOf } from "../model/slots.js";
import { isOpen } from "../model/status.js";
import { isSameCall } from "../never-twice.js";
import { uncheckedBy } from "./checks.js";
import { rulesFor } from "./rules.js";

/** An `approval` key that applies to a call: the tool's own, or that of a rule which picks it. */
interface AppliedRule {
  readonly rule: ApprovalRule;
  readonly source: RuleRef;
  /** The call whose `let` values and look-ups it can read. Undefined for an entry of `rules`. */
  readonly owner?: Call;
}

/** One approval that a call needs. */
interface Question extends AppliedRule {
  readonly message: string | undefined;
  /** The send that the message is about. */
  readonly send: Send;
}

/** What a person is to be asked. */
export interface ApprovalRequest {
  readonly rule: ApprovalRule;
  /** The entry of `rules` that asks, if the tool itself does not. */
  readonly ruleName: string | undefined;
  readonly arguments: Json;
  readonly message: string | undefined;
  /** The pending approval that asks this already. */
  readonly pending: Approval | undefined;
  /** The ids of the approvals that answer the call's other questions. */
  readonly related: readonly string[];
  /** Approvals of the same arguments that showed the same people another message, and so no longer count. */
  readonly superseded: readonly Approval[];
}

type ApprovalDecision =
  | { readonly is: "allow"; readonly approvals: readonly Approval[] }
  | { readonly is: "deny"; readonly denial: Denial }
  | { readonly is: "needs_approval"; readonly request: ApprovalRequest };

const NONE_NEEDED: ApprovalDecision = { is: "allow", approvals: [] };

/**
 * Whether each yes that a call needs covers exactly this call: its arguments, and the message and edit that were shown.
 * They are asked for one at a time, the tool's own first. A no covers the arguments, whatever the message or edit.
 */
export function checkApprovals(snapshot: Snapshot, job: DecidedJob, call: Call): ApprovalDecision {
  const { gate, run } = snapshot;
  const rules = approvalRulesFor(gate.workflow, job, call);
  if (!rules.length) return NONE_NEEDED;
  const sends = job.sends.filter(({ status }) => status === "ready");
  const questions = questionsOf(snapshot, job, rules, sends);
  if (!Array.isArray(questions)) return { is: "deny", denial: questions };
  const [first] = questions;
  if (!first) return NONE_NEEDED;

  const args = job.batch ? sends.map((send) => send.arguments) : first.send.arguments;
  const isOfCall = (one: Approval) => one.call === call.id && one.use === job.use && one.visit === job.visit;
  const sameArguments = run.approvals.filter(
    (one) => isOfCall(one) && isOpen(one) && gate.evaluator.same(one.arguments, args),
  );
  const denied = sameArguments.find(({ status }) => status === "denied");
  if (denied) return { is: "deny", denial: denialBy(snapshot, denied) };

  const alike = sameArguments.filter(({ edits = null }) => sameJson(edits, editsOf(job) ?? null));
  const matches = questions.map((question) => alike.find((approval) => coversQuestion(snapshot, approval, question)));
  const matched = [...new Set(matches)].filter((match) => match !== undefined);
  const next = matches.findIndex((match) => match?.status !== "approved");
  const [question, pending] = [questions[next], matches[next]];
  if (!question) return { is: "allow", approvals: matched };

  const { rule, source, owner, message } = question;
  // Another minion's approval stays, since its message may be about its own item.
  const isOutdated = (one: Approval) =>
    one.minion === job.minion && asksSamePeople(one, rule) && !matched.includes(one);
  const superseded = pending ? [] : alike.filter(isOutdated);
  const others = run.approvals.filter((one) => one.status === "pending" && !superseded.includes(one));
  if (!pending && others.length >= LIMITS.openApprovalsPerRun) {
    const text = `${LIMITS.openApprovalsPerRun} approvals are pending already. Wait until a person has decided some.`;
    return { is: "deny", denial: refusal(source, "rate_limited", text) };
  }
  const [ruleName, related] = [owner ? undefined : source.name, matched.map(({ id }) => id)];
  return { is: "needs_approval", request: { rule, ruleName, arguments: args, message, pending, related, superseded } };
}

export function approvalRulesFor(workflow: Workflow, job: Job, call: Call): AppliedRule[] {
  const own = call.approval ? [{ rule: call.approval, source: ruleOf(call, "approval"), owner: call }] : [];
  const general = rulesFor(workflow, job).flatMap((rule) => approvalRuleOf(rule) ?? []);
  return [...own, ...general];
}

export function approvalRuleOf({ approval, name, at }: Rule): AppliedRule | undefined {
  return approval && { rule: approval, source: { name, at: [...at, "approval"] } };
}

/** Throws when its `when` can't be evaluated. */
export function isAskedFor(snapshot: Snapshot, applied: AppliedRule, send: Send): boolean {
  const { when } = applied.rule;
  return !when || snapshot.gate.evaluator.holds(when, scopeOf(snapshot, applied, send));
}

export function asksSamePeople(a: Pick<Approval, "by" | "signers">, b: Pick<Approval, "by" | "signers">): boolean {
  return a.by === b.by && sameJson(a.signers ?? null, b.signers ?? null);
}

/** Questions that put the same message to the same people are one, which expires when the first of them would. */
function questionsOf(snapshot: Snapshot, job: Job, rules: AppliedRule[], sends: Send[]): Question[] | Denial {
  const questions: Question[] = [];
  for (const applied of rules) {
    const question = attempt(() => {
      const send = sends.find((one) => isAskedFor(snapshot, applied, one));
      return send && { ...applied, send, message: approvalMessage(snapshot, applied, send) };
    });
    if (question instanceof EvaluationError) return uncheckedBy(applied.source, job, question);
    if (!question) continue;
    const { rule, message } = question;
    const index = questions.findIndex(
      (one) => asksSamePeople(one.rule, rule) && isSameMessage(snapshot, one.message, message),
    );
    const twin = questions[index];
    if (!twin) questions.push(question);
    else if (rule.expiresMs < twin.rule.expiresMs) questions[index] = question;
  }
  return questions;
}

function coversQuestion(snapshot: Snapshot, approval: Approval, question: Question): boolean {
  const { rule, message, send } = question;
  if (!asksSamePeople(approval, rule)) return false;
  if (isSameMessage(snapshot, message, approval.message)) return true;
  // With the clock set back to the time of asking, a message that differs only through `now` is the same again.
  const asked = { gate: snapshot.gate, run: snapshot.run, now: approval.expiresAt - rule.expiresMs };
  const then = attempt(() => approvalMessage(asked, question, send));
  return typeof then === "string" && isSameMessage(snapshot, then, approval.message);
}

function isSameMessage({ gate }: Snapshot, a: string | undefined, b: string | undefined): boolean {
  return a === undefined || b === undefined ? a === b : gate.evaluator.same(a, b);
}

export function approvalMessage(snapshot: Snapshot, applied: AppliedRule, send: Send): string | undefined {
  const { message } = applied.rule;
  return message && evaluateText(snapshot, message, scopeOf(snapshot, applied, send));
}

function scopeOf(snapshot: Snapshot, { owner }: AppliedRule, { named, arguments: args }: Send): Scope {
  return owner ? callScope(snapshot, owner, { ...named, args }) : runScope(snapshot, { args });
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

function denialBy({ gate }: Snapshot, { call, rule: name, tool, status, reason }: Approval): Denial {
  const denied = `A person denied ${tool}${reason ? `: ${reason}` : "."}`;
  const { calls, rules } = gate.workflow;
  const at = rules.find((one) => one.name === name)?.at ?? ["rules"];
  const rule = name === undefined ? ruleOf(calls.get(call) ?? NO_RULES, "approval") : { name, at: [...at, "approval"] };
  return refusal(rule, "denied", status === "expired" ? `The approval for ${tool} expired.` : denied);
}
