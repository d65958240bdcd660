import type { Json, JsonObject } from "../../common/json.js";
import { type Call, EvaluationError, readsOf } from "../../workflow/index.js";
import type { Draft, Moment } from "../draft.js";
import { requestKey } from "../gate.js";
import type { LookedUpInput } from "../inputs.js";
import { itemPostOf } from "../minions/calls.js";
import { audienceOf, findTool } from "../offer/offer.js";
import { Tool } from "../offer/tools.js";
import type { Job, Send, Verdict } from "../run.js";
import { attempt, callScope, evaluateAll, evaluateText, evaluateWhen } from "../scope.js";
import { seekApproval } from "./approvals.js";
import { MOVED_ON } from "./call-off.js";
import { callOf, currentJob, readySend, replyOf, sendId, unsent } from "./job.js";
import { itemsOf, lookUp, type Wanted } from "./look-ups.js";
import { repeatsOpenWrite } from "./other-runs.js";
import { barToWriting, conclude, progress } from "./progress.js";
import { notOffered } from "./receive.js";
import { asMeant, verdictOf } from "./verdict.js";

/**
 * Takes a call through `with`, `look_up`, `require` and `approval`. It starts from the top each time that look-ups
 * come back, so the call is always judged on the run as it is when the call is sent.
 */
export function examine(draft: Draft, job: Job): void {
  const call = callOf(draft.workflow, job);
  const { each } = call;
  const asked = momentAsked(draft, job);
  const items = each
    ? attempt(() => itemsOf(asked, each, callScope(asked, call, { args: {} })))
    : [itemPostOf(draft, job)?.slot.item];
  if (items instanceof EvaluationError) {
    conclude(draft, job, unchecked(job, items));
    return;
  }

  const wanted: Wanted = { requests: new Map(), concurrency: each?.concurrency ?? 1 };
  const prepared = items.map((item) => {
    const send = attempt(() => prepare(draft, job, call, item, wanted));
    return send instanceof EvaluationError ? unsent(job.given, unchecked(job, send), itemName(item)) : send;
  });
  if (prepared.includes("repeats_open_write")) {
    draft.removeJob(job);
    draft.emit({ type: "await_turn", id: job.id, isRepeat: true, isElsewhere: true });
    return;
  }
  if (wanted.requests.size) {
    const asking: Job = { ...job, askedAt: asked.now };
    draft.saveJob(asking);
    const requests = [...wanted.requests.values()];
    draft.emit({ type: "look_up", job: asking, requests, concurrency: wanted.concurrency });
    return;
  }

  const sends = prepared.filter((send) => typeof send !== "string");
  const examined: Job = { ...job, facts: undefined, sends, batch: each ? true : undefined };
  const approval = attempt(() => seekApproval(draft, examined, call));
  if (approval === "granted") progress(draft, examined);
  else if (approval === "pending") draft.removeJob(job);
  else conclude(draft, job, approval instanceof EvaluationError ? unchecked(job, approval) : approval);
}

export function takeLookUps(draft: Draft, input: LookedUpInput): void {
  const { lookUps } = readsOf(draft.workflow, callOf(draft.workflow, input.job));
  const facts = input.answers.map(({ use, arguments: args, answer }) => {
    const { outcome, code, message, value } = asMeant(draft, use, lookUps.get(use) ?? [], verdictOf(answer));
    draft.record("look_up", { ...sendId(input.job, 0), use, arguments: args, outcome, code, result: value ?? message });
    return [requestKey(use, args), { outcome, code, message, value }];
  });
  const job = currentJob(draft, input.job);
  if (!job) {
    // Another process may have called it off, and could not tell the caller here.
    if (input.job.origin === "caller") draft.emit({ type: "reply", id: input.job.id, reply: replyOf(MOVED_ON) });
    return;
  }

  // The shell gives an input again when its commit was not confirmed. A job that has got further must not start over.
  if (job.sends) return;
  if (job.origin === "step" && !stepIsStillDue(draft, job)) {
    draft.removeJob(job);
    return;
  }
  const withdrawn = job.origin === "caller" ? whyWithdrawn(draft, job) : undefined;
  if (withdrawn) conclude(draft, job, withdrawn);
  else examine(draft, { ...job, facts: { ...job.facts, ...Object.fromEntries(facts) } });
}

/** A step that is dropped here begins again, from its `when`, once the run can go on. */
function stepIsStillDue(draft: Draft, job: Job): boolean {
  if (draft.run.frozen !== undefined || !draft.gate.canSend) return false;
  return evaluateWhen(draft, callOf(draft.workflow, job)) === true;
}

export function whyWithdrawn(draft: Draft, job: Job): Verdict | undefined {
  const tool = findTool(draft, job.tool, audienceOf(job));
  if (!(tool instanceof Tool)) return notOffered(job.tool, tool);
  return tool.call.id === job.call ? undefined : notOffered(job.tool, { hidden: "another tool has the name now" });
}

/** The run as it is now, with the clock stopped at the job's first look-up. */
function momentAsked({ gate, run, now }: Draft, { askedAt = now }: Job): Moment {
  return { gate, run, now: askedAt };
}

/** One send, or what it must wait for. */
function prepare(
  draft: Draft,
  job: Job,
  call: Call,
  item: Json | undefined,
  wanted: Wanted,
): Send | "wants_look_up" | "repeats_open_write" {
  const { given, use } = job;
  const asked = momentAsked(draft, job);
  const named = itemName(item);
  const isBound = Object.keys(call.with).length > 0;
  const args = isBound
    ? { ...given, ...evaluateAll(asked, call.with, callScope(asked, call, { ...named, args: given })) }
    : given;
  // Checked first, so that a call which waits does not make its look-ups again and again, or use up its approval.
  if (repeatsOpenWrite(draft, job, { use, arguments: args })) return "repeats_open_write";

  for (const source of call.lookUps) {
    const found = lookUp(asked, source, { call, names: { ...named, args }, facts: job.facts ?? {}, wanted });
    if (found === undefined) return "wants_look_up";
    named[source.name] = found;
  }

  const refusal =
    brokenRequirement(draft, call, { args, ...named }) ??
    (job.writes ? barToWriting(draft, job, use, args) : undefined);
  return refusal ? unsent(args, refusal, itemName(item)) : readySend(use, args, named);
}

function brokenRequirement(draft: Draft, call: Call, names: JsonObject): Verdict | undefined {
  if (!call.require.length) return undefined;
  const scope = callScope(draft, call, names);
  for (const { that, else: explanation } of call.require) {
    const holds = attempt(() => draft.gate.evaluator.holds(that, scope));
    if (holds === true) continue;
    const text = evaluateText(draft, explanation, scope);
    const [message, cause] = holds
      ? [`A requirement could not be checked, so it counts as broken: ${text}`, holds.message]
      : [text, `false: ${that.source}`];
    return { outcome: "refused", code: "requirement_failed", message, cause };
  }
  return undefined;
}

function unchecked(job: Job, error: EvaluationError): Verdict {
  const message = `${job.tool} was refused, because its requirements could not be checked. Check its arguments.`;
  return { outcome: "refused", code: "requirement_failed", message, cause: error.message };
}

function itemName(item: Json | undefined): JsonObject {
  return item === undefined ? {} : { item };
}
