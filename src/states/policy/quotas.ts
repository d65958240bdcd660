import Big from "big.js";
import stableStringify from "safe-stable-stringify";
import type { QuotaChange, Spend } from "../../common/quotas.js";
import { EvaluationError, type Quota, type Rule, type Scope } from "../../workflow/index.js";
import type { Snapshot } from "../model/gate.js";
import { type Denial, type Job, type RuleRef, refusal, type Send } from "../model/job.js";
import { attempt, evaluateText, runScope } from "../model/scope.js";
import { findSharedResult } from "../never-twice.js";
import { uncheckedBy } from "./checks.js";
import { rulesFor } from "./rules.js";

/** What a send would spend of one quota. */
export type Charge = Omit<Spend, "source">;

/** A refusal, with the time from which the send would fit: `Infinity` when waiting does not help. */
type Shortfall = { readonly denial: Denial; readonly roomAt: number };

/**
 * What a send would spend of each quota that picks it, or else why it is refused. Of several quotas that it would pass,
 * the one that has room last refuses it, so that the caller is not told to come back too early.
 */
export function checkQuotas(
  snapshot: Snapshot,
  job: Job,
  send: Send,
  picking = rulesFor(snapshot.gate.workflow, job),
): { charges: Charge[]; denial?: Denial } {
  const rules = picking.filter(hasQuota);
  // A write that takes the result of the same write in another run is not sent.
  if (!rules.length || findSharedResult(snapshot, job, send)) return { charges: [] };

  const charges: Charge[] = [];
  let worst: Shortfall | undefined;
  for (const rule of rules) {
    const found = checkQuota(snapshot, job, send, rule);
    if (!("denial" in found)) charges.push(found);
    else if (!worst || found.roomAt > worst.roomAt) worst = found;
  }
  return worst ? { charges: [], denial: worst.denial } : { charges };
}

function hasQuota(rule: Rule): rule is Rule & { quota: Quota } {
  return rule.quota !== undefined;
}

function checkQuota(snapshot: Snapshot, job: Job, send: Send, { name, quota }: Rule & { quota: Quota }) {
  const { gate, now, quotaChanges = [] } = snapshot;
  const rule: RuleRef = { name, at: [...quota.at] };
  const scope = runScope(snapshot, { args: send.arguments });
  const exceeded = (roomAt: number, when: string, cause: string): Shortfall => {
    const explained = attempt(() => quota.else && evaluateText(snapshot, quota.else, scope));
    const text = typeof explained === "string" ? explained : `${job.tool} would pass the quota "${name}".`;
    return { roomAt, denial: refusal(rule, "quota_exceeded", `${text} ${when}`, cause) };
  };

  const asked = attempt(() => evaluateCharge(snapshot, quota, scope));
  if (asked instanceof EvaluationError) return { roomAt: Infinity, denial: uncheckedBy(rule, job, asked) };
  if (asked === "not_an_amount") {
    const message = `${job.tool} was refused, because its amount for the quota "${name}" is negative or not a number.`;
    return { roomAt: Infinity, denial: refusal(rule, "requirement_failed", message) };
  }
  if (asked === "over_max") {
    return exceeded(Infinity, "There will never be room for this much.", `the amount alone is over ${quota.max}`);
  }

  const { withinMs } = quota;
  const since = withinMs === undefined ? undefined : now - withinMs;
  const max = new Big(quota.max);
  const charge: Charge = { type: "spend", rule: name, ...asked, since, max, time: now, arguments: send.arguments };
  const spent = spentWith(snapshot, charge, quotaChanges);
  const excess = spent.plus(charge.amount).minus(max);
  if (excess.lte(0)) return charge;

  const cause = `the amount is more than is left of ${quota.max}`;
  if (withinMs === undefined) return exceeded(Infinity, "Waiting will not make room, since it never renews.", cause);
  const roomAt = (gate.spending.timeOfReaching(charge, excess) ?? now) + withinMs;
  return exceeded(roomAt, `There will be room at ${new Date(roomAt).toISOString()}.`, cause);
}

function evaluateCharge({ gate: { evaluator } }: Snapshot, quota: Quota, scope: Scope) {
  const amount = quota.amount ? evaluator.value(quota.amount, scope) : 1;
  if (!evaluator.hasType(amount, "number") || !evaluator.holds(quota.isNotNegative, { amount })) return "not_an_amount";
  if (!evaluator.holds(quota.isAtMostMax, { amount })) return "over_max";
  const per = quota.per ? evaluator.value(quota.per, scope) : "";
  return {
    per: typeof per === "string" ? per : stableStringify(per),
    // In a proof or a replay, a number may be unknown. Their evaluators and their `spending` allow for any size of it.
    amount: new Big(typeof amount === "number" ? amount : 0),
  };
}

/** What is spent in a window, once the changes that this input has led to so far are committed. */
function spentWith({ gate }: Snapshot, window: Charge, changes: readonly QuotaChange[]): Big {
  const refunded = changes.flatMap(({ type, source }) => (type === "refund" ? source : []));
  let spent = gate.spending.spent(window, refunded);
  for (const change of changes) {
    if (change.type === "spend" && change.rule === window.rule && change.per === window.per) {
      spent = spent.plus(change.amount);
    }
  }
  return spent;
}
