import { type Call, EvaluationError, type Rule } from "../../workflow/index.js";
import type { Snapshot } from "../model/gate.js";
import { type Denial, type Job, type Observation, refusal, ruleId, type Send } from "../model/job.js";
import { LONGEST_MESSAGE, shorten } from "../model/reply.js";
import { attempt, callScope, runScope } from "../model/scope.js";
import { approvalMessage, approvalRuleOf, isAskedFor } from "./approvals.js";
import { firstBroken, uncheckedBy } from "./checks.js";
import { type Charge, checkQuotas } from "./quotas.js";
import { observedRulesFor } from "./rules.js";

// What is only observed meets the same checks as what is enforced. Its denials are recorded and passed over, also those
// for an expression that can't be evaluated.

/** What a call's observed `require` entries would have done to a send, and then each observed rule. */
export function observe(snapshot: Snapshot, job: Job, call: Call, send: Send): Observation[] | undefined {
  const { workflow } = snapshot.gate;
  if (!workflow.observes) return undefined;
  const args = send.arguments;
  const ownScope = () => callScope(snapshot, call, { args, ...send.named });
  const denials = [
    ...call.observed.map((entry) => firstBroken(snapshot, job, { name: "require", require: [entry] }, ownScope())),
    ...observedRulesFor(workflow, job).map(
      (rule) => firstBroken(snapshot, job, rule, runScope(snapshot, { args })) ?? wouldAsk(snapshot, job, send, rule),
    ),
  ];
  return observationsOf(denials);
}

/**
 * What a send spends of observed quotas, and its observations with those that it would have passed. As under
 * enforcement, a send that a rule would have refused spends nothing of that rule's quota.
 */
export function observeQuotas(
  snapshot: Snapshot,
  job: Job,
  send: Send,
): { charges: Charge[]; observed?: Observation[] } {
  const earlier = send.observed ?? [];
  const isRefusedBy = ({ name }: Rule) =>
    earlier.some(({ rule, code }) => rule === name && code !== "approval_pending");
  const checked = observedRulesFor(snapshot.gate.workflow, job)
    .filter((rule) => !isRefusedBy(rule))
    .map((rule) => checkQuotas(snapshot, job, send, [rule]));
  const exceeded = observationsOf(checked.map(({ denial }) => denial));
  return { charges: checked.flatMap(({ charges }) => charges), observed: exceeded && [...earlier, ...exceeded] };
}

function wouldAsk(snapshot: Snapshot, job: Job, send: Send, rule: Rule): Denial | undefined {
  const applied = approvalRuleOf(rule);
  if (!applied) return undefined;
  const question = attempt(() => {
    if (!isAskedFor(snapshot, applied, send)) return undefined;
    return approvalMessage(snapshot, applied, send) ?? `${job.tool} needs an approval.`;
  });
  if (question instanceof EvaluationError) return uncheckedBy(applied.source, job, question);
  return question === undefined ? undefined : refusal(applied.source, "approval_pending", question);
}

function observationsOf(denials: readonly (Denial | undefined)[]): Observation[] | undefined {
  const observations = denials
    .filter((denial) => denial !== undefined)
    .map(({ rule, code, message, cause }) => ({
      rule: ruleId(rule),
      code,
      message: shorten(message, LONGEST_MESSAGE),
      cause,
    }));
  return observations.length ? observations : undefined;
}
