import { fitsIn, holdsInexactNumber, isJsonObject, nestsDeeperThan } from "../../common/json.js";
import { formatMebibytes, LIMITS } from "../../common/limits.js";
import { type Call, type EvaluationError, type Rule, type Scope, splitUse } from "../../workflow/index.js";
import type { Snapshot } from "../model/gate.js";
import type { CallInput } from "../model/inputs.js";
import { type Denial, type Job, type RuleRef, refusal, ruleOf, type Send } from "../model/job.js";
import { seenBy } from "../model/marks.js";
import { shorten } from "../model/reply.js";
import { attempt, callScope, evaluateText, runScope } from "../model/scope.js";
import { itemSlotOf } from "../model/slots.js";
import { checkOtherRuns } from "../never-twice.js";
import { absent, audienceOf, findTool, type Hidden, isUsedUp } from "./offer.js";
import { findRelayed } from "./relayed.js";
import { rulesFor } from "./rules.js";
import { Tool } from "./tools.js";

// The single checks that `decide` is made of. Each returns why the call is refused, or undefined.

export const LONGEST_TOOL_NAME = 200;

export function checkSize({ arguments: args, oversize }: CallInput): Denial | undefined {
  const refuse = (problem: string) => refusal({ name: "size" }, "too_large", `The arguments ${problem}`);
  if (nestsDeeperThan(args, LIMITS.argumentDepth)) {
    return refuse(`are nested deeper than ${LIMITS.argumentDepth} levels. Flatten them.`);
  }
  if (!oversize && fitsIn(LIMITS.argumentBytes, args)) return undefined;
  return refuse(`exceed ${formatMebibytes(LIMITS.argumentBytes)}. Send less in one call.`);
}

/** A hidden tool and an unknown one get the same message. Only the ledger learns which it was. */
export function notOffered(name: string, { rule, reason }: Hidden): Denial {
  const message = `${JSON.stringify(shorten(name, LONGEST_TOOL_NAME))} is not on offer now.`;
  return refusal(rule, "not_offered", message, reason);
}

/** Whether the tool of a job that was admitted earlier is still on offer. */
export function checkOffer(snapshot: Snapshot, job: Job): Denial | undefined {
  const tool = job.relayed
    ? findRelayed(snapshot, { tool: job.tool, arguments: job.given, server: job.use && splitUse(job.use).server })
    : findTool(seenBy(snapshot, job.minion), job.tool, audienceOf(job));
  if (!(tool instanceof Tool)) return notOffered(job.tool, tool);
  return tool.call.id === job.call ? undefined : notOffered(job.tool, absent("another tool has the name now"));
}

export function checkAvailable({ unavailable: message }: Tool): Denial | undefined {
  return message ? { outcome: "failure", code: "unavailable", message, rule: { name: "server" } } : undefined;
}

export function checkArguments({ gate }: Snapshot, tool: Tool, { arguments: args }: CallInput): Denial | undefined {
  const problems = !isJsonObject(args)
    ? ["they must be a JSON object"]
    : holdsInexactNumber(args)
      ? ["a number in them is too large to be passed on exactly, so send it as text"]
      : tool.arguments.problems(gate.evaluator, args);
  if (!problems.length) return undefined;
  const message = `The arguments do not fit ${tool.call.name}: ${problems.join("; ")}.`;
  return refusal(ruleOf(tool.call, "input"), "invalid_arguments", message);
}

/** The call's own `require`, and then that of each rule that picks it. A rule sees none of the call's own names. */
export function checkRequirements(snapshot: Snapshot, job: Job, call: Call, send: Send): Denial | undefined {
  const args = send.arguments;
  if (call.require.length) {
    const denial = firstBroken(
      snapshot,
      job,
      { name: "require", require: call.require },
      callScope(snapshot, call, { args, ...send.named }),
    );
    if (denial) return denial;
  }
  for (const rule of rulesFor(snapshot.gate.workflow, job)) {
    const denial = firstBroken(snapshot, job, rule, runScope(snapshot, { args }));
    if (denial) return denial;
  }
  return undefined;
}

export function firstBroken(
  snapshot: Snapshot,
  job: Job,
  { name, require }: Pick<Rule, "name" | "require">,
  scope: Scope,
): Denial | undefined {
  for (const { that, else: explanation, at } of require) {
    const holds = attempt(() => snapshot.gate.evaluator.holds(that, scope));
    if (holds === true) continue;
    const explained = attempt(() => evaluateText(snapshot, explanation, scope));
    const rule = { name, at: [...at] };
    if (typeof explained !== "string") return uncheckedBy(rule, job, explained);
    const [message, cause] = holds
      ? [`A requirement could not be checked, so it counts as broken: ${explained}`, holds.message]
      : [explained, `false: ${that.source}`];
    return refusal(rule, "requirement_failed", message, cause);
  }
  return undefined;
}

/** The gate fails closed: a call whose `each`, `with` or `look_up` can't be evaluated is refused. */
export function unchecked(job: Job, call: Call, error: EvaluationError): Denial {
  return uncheckedBy({ name: "expression", at: [...call.at] }, job, error);
}

export function uncheckedBy(rule: RuleRef, { tool }: Job, error: EvaluationError): Denial {
  const message = `${tool} was refused, because its requirements could not be checked. Check its arguments.`;
  return refusal(rule, "requirement_failed", message, error.message);
}

/** What stops a write, whatever the workflow allows. */
export function checkWrite(snapshot: Snapshot, job: Job, send: Send): Denial | undefined {
  if (!job.writes) return undefined;
  if (!holdsInexactNumber(send.arguments)) return checkOtherRuns(snapshot, job, send);
  // The caller's own numbers were checked on arrival, so this one is bound, and may be an id from a result.
  const message = "A number in this write is too large to be passed on exactly. The workflow must keep it as text.";
  return refusal({ name: "exact_numbers" }, "requirement_failed", message);
}

/** The last check, as a send goes out. An item goes out long after `decide`, and an undo or notification skips it. */
export function checkSend(snapshot: Snapshot, job: Job, call: Call, send: Send): Denial | undefined {
  const denial = checkWrite(snapshot, job, send);
  if (denial || !isUsedUp(snapshot, call, itemSlotOf(snapshot, job))) return denial;
  return refusal(ruleOf(call, "max_calls"), "not_offered", "max_calls is used up.");
}
