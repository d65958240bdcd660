import { type Json, type JsonObject, objectOf } from "../../common/json.js";
import { type Call, EvaluationError } from "../../workflow/index.js";
import type { AwaitTurnEffect } from "../model/effects.js";
import type { Snapshot } from "../model/gate.js";
import type { CallInput } from "../model/inputs.js";
import {
  callOf,
  type DecidedJob,
  type Denial,
  type PendingJob,
  PROTECTED,
  readySend,
  refusal,
  type Send,
  unsent,
  type Verdict,
  withSends,
} from "../model/job.js";
import { marksOf, seenBy } from "../model/marks.js";
import { shorten } from "../model/reply.js";
import type { Approval, FinishedWrite, Visit } from "../model/run.js";
import { attempt, callScope, evaluateAll, itemsOf } from "../model/scope.js";
import { hasMinionsAtWork, itemNames, itemSlotOf } from "../model/slots.js";
import { visitOf } from "../model/states.js";
import { hasOpenWrite, isBusy, isInDoubt } from "../model/status.js";
import { findRepeatedWrite, isUnderWayElsewhere, repeatsWrite } from "../never-twice.js";
import { type ApprovalRequest, checkApprovals, checkMinionApproval, checkStepApproval } from "./approvals.js";
import {
  checkArguments,
  checkAvailable,
  checkOffer,
  checkRequirements,
  checkSize,
  checkWrite,
  LONGEST_TOOL_NAME,
  notOffered,
  unchecked,
} from "./checks.js";
import { lookUpFacts, type WantedLookUps } from "./look-ups.js";
import { observe } from "./observe.js";
import { audienceOf, findTool, type Hidden } from "./offer.js";
import { checkQuotas } from "./quotas.js";
import { findRelayed } from "./relayed.js";
import { Tool } from "./tools.js";

/** What the gate says to a call. */
export type Decision =
  /** Under `each`, single items may have been refused. `approvals` are those that the call uses up. */
  | { readonly is: "allow"; readonly job: DecidedJob; readonly approvals: readonly Approval[] }
  | { readonly is: "deny"; readonly job: DecidedJob; readonly denial: Denial }
  /** Send these look-ups, and ask again with their answers. */
  | { readonly is: "needs_facts"; readonly job: PendingJob; readonly lookUps: WantedLookUps }
  | { readonly is: "needs_approval"; readonly job: PendingJob; readonly request: ApprovalRequest }
  /** Ask again when the call that is ahead of it has ended. */
  | ({ readonly is: "needs_turn" } & Pick<AwaitTurnEffect, "isRepeat" | "isElsewhere">)
  /** The write has been made already, so its caller gets that result. */
  | { readonly is: "repeat"; readonly input: CallInput; readonly write: FinishedWrite };

/**
 * Says whether a call may be sent, and changes nothing. The request is a caller's new call, a step, or either of them
 * again with the answers to its look-ups. Each time the checks start from the top, so that a call is judged on the run
 * as it is when the call is sent.
 *
 * @example
 * const decision = decide({ gate, run, now }, { type: "call", id, actor, tool: "refund", arguments: { amount: 5 } });
 * if (decision.is === "deny") console.log(decision.denial.rule);
 */
export function decide(whole: Snapshot, request: CallInput | PendingJob): Decision {
  const snapshot = seenBy(whole, request.minion);
  if ("type" in request) return decideNewCall(snapshot, request);
  const denial = request.origin === "step" ? checkStepApproval(snapshot, request) : checkOffer(snapshot, request);
  return denial ? deny(request, denial) : decideByRules(snapshot, request);
}

/** The checks that only a caller's call needs: its size, its turn, the offer and its arguments. */
function decideNewCall(snapshot: Snapshot, input: CallInput): Decision {
  const tooLarge = checkSize(input);
  if (tooLarge) return deny(newJob(input, {}), tooLarge);
  const given = objectOf(input.arguments);
  if (input.barred) return deny(newJob(input, given), refusal(PROTECTED, "requirement_failed", input.barred));

  const tool = input.relayed ? findRelayed(snapshot, input) : findTool(snapshot, input.tool, audienceOf(input));
  if (mustWait(snapshot, input, tool)) return { is: "needs_turn", isRepeat: repeatsWrite(snapshot.run, input) };
  const write = !input.native && findRepeatedWrite(snapshot, input);
  if (write) return { is: "repeat", input, write };

  if (!(tool instanceof Tool)) return deny(newJob(input, given), notOffered(input.tool, tool));
  const job = newJob(input, given, tool, visitOf(snapshot.run, tool.call.state));
  const denial = checkAvailable(tool) ?? checkMinionApproval(snapshot, input) ?? checkArguments(snapshot, tool, input);
  return denial ? deny(job, denial) : decideByRules(snapshot, job);
}

/** The workflow's own rules for a call: `each`, `with`, `look_up`, `require`, `approval` and `rules`. */
function decideByRules(snapshot: Snapshot, job: PendingJob): Decision {
  const call = callOf(snapshot.gate.workflow, job);
  const { each } = call;
  const asked = { gate: snapshot.gate, run: snapshot.run, now: job.askedAt ?? snapshot.now };
  const items = each
    ? attempt(() => itemsOf(asked, each, callScope(asked, call, { args: {} })))
    : [itemSlotOf(snapshot, job)?.slot.item];
  if (items instanceof EvaluationError) return deny(job, unchecked(job, call, items));

  const lookUps: WantedLookUps = { requests: new Map(), concurrency: each?.concurrency ?? 1 };
  const prepare = (item: Json | undefined): Send | "needs_turn" | "needs_facts" => {
    const named = itemNames(item);
    const args = bindArguments(asked, call, job.given, named);
    // Before the look-ups, so that a call which waits does not make them again and again, or use up its approval.
    if (isUnderWayElsewhere(snapshot, job, { use: job.use, arguments: args })) return "needs_turn";
    const facts = lookUpFacts(asked, { job, call, names: { args, ...named }, wanted: lookUps });
    if (!facts) return "needs_facts";
    const send = readySend(job.use, args, { ...named, ...facts });
    const denial =
      checkRequirements(snapshot, job, call, send) ??
      checkWrite(snapshot, job, send) ??
      checkQuotas(snapshot, job, send).denial;
    const judged = denial ? unsent(args, denial, named) : send;
    const observed = observe(snapshot, job, call, send);
    return observed ? { ...judged, observed } : judged;
  };
  const prepared = items.map((item) => {
    const send = attempt(() => prepare(item));
    return send instanceof EvaluationError ? unsent(job.given, unchecked(job, call, send), itemNames(item)) : send;
  });
  if (prepared.includes("needs_turn")) return { is: "needs_turn", isRepeat: true, isElsewhere: true };
  if (lookUps.requests.size) return { is: "needs_facts", job: { ...job, askedAt: asked.now }, lookUps };

  const sends = prepared.filter((send) => typeof send !== "string");
  const marks = snapshot.gate.workflow.marks.length ? marksOf(snapshot.run) : undefined;
  const decided = withSends(job, sends, each && true, marks);
  const verdict = each ? undefined : sends[0]?.verdict;
  if (isDenial(verdict)) return { is: "deny", job: decided, denial: verdict };

  const approval = checkApprovals(snapshot, decided, call);
  if (approval.is === "deny") return deny(job, approval.denial);
  // The usual case is written out: on Node 20, a spread that adds a key leaves garbage that only a full collection frees.
  return approval.is === "allow" ? { is: "allow", job: decided, approvals: approval.approvals } : { ...approval, job };
}

function isDenial(verdict: Verdict | undefined): verdict is Denial {
  return verdict?.rule !== undefined;
}

export function deny(job: PendingJob, denial: Denial): Decision {
  return { is: "deny", job: withSends(job, [unsent(job.given, denial)]), denial };
}

export function newJob(input: CallInput, given: JsonObject, tool?: Tool, visit?: Visit): PendingJob {
  const { id, actor, identity, asOperator, minion, patient } = input;
  const job = {
    id,
    origin: "caller" as const,
    actor,
    identity,
    tool: shorten(input.tool, LONGEST_TOOL_NAME),
    call: tool?.call.id || undefined,
    use: tool?.call.use,
    relayed: input.relayed,
    native: input.native,
    edits: input.edits,
    facts: input.facts,
    askedAt: input.askedAt,
    visit: visit?.serial ?? 0,
    given,
    writes: tool?.writes ?? false,
    detached: tool?.isPlainRead ?? true,
    asOperator,
    minion,
    patient,
    // V8 copies an object many times faster when the copy adds no key, so the later ones are here from the start.
    sends: undefined,
    batch: undefined,
    marks: undefined,
  };
  return job;
}

function mustWait({ gate, run }: Snapshot, input: CallInput, tool: Tool | Hidden): boolean {
  // A write that no process has under way holds the turn too, unless the run waits for a person.
  const isTurnTaken = isBusy(run) || (hasOpenWrite(run) && !isInDoubt(run) && run.frozen === undefined);
  // A tool that is hidden now may be on offer once the steps and minions are done.
  if (!(tool instanceof Tool)) return isTurnTaken || (audienceOf(input) === "model" && hasMinionsAtWork(run));
  const sends = (tool.call.use !== undefined && !tool.isNative) || tool.call.lookUps.length > 0;
  return !tool.isPlainRead && (isTurnTaken || (sends && !gate.canSend));
}

function bindArguments(snapshot: Snapshot, call: Call, given: JsonObject, named: JsonObject): JsonObject {
  if (!Object.keys(call.with).length) return given;
  return { ...given, ...evaluateAll(snapshot, call.with, callScope(snapshot, call, { ...named, args: given })) };
}
