import type { Draft } from "../model/draft.js";
import { type DecidedJob, type Denial, type SendRef, withSend } from "../model/job.js";
import { observeQuotas } from "../policy/observe.js";
import { checkQuotas } from "../policy/quotas.js";

/** Spends what a send's first try costs, in the commit that lets it out. Without room it spends nothing, and says why. */
export function spendQuotas(draft: Draft, { job, index, send }: SendRef): Denial | undefined {
  const { charges, denial } = checkQuotas(draft, job, send);
  for (const charge of charges) draft.quotaChanges.push({ ...charge, source: sourceOf(draft, job.id, index) });
  return denial;
}

/** Spends of the quotas that are only observed. Returns the job, which notes those that had no room. */
export function spendObservedQuotas(draft: Draft, { job, index, send }: SendRef): DecidedJob {
  if (!draft.workflow.observes) return job;
  const { charges, observed } = observeQuotas(draft, job, send);
  for (const charge of charges) draft.quotaChanges.push({ ...charge, source: sourceOf(draft, job.id, index) });
  return observed ? withSend(job, index, { observed }) : job;
}

/** Gives back what a send has spent, or with `reinstate` takes it again. The ledger knows how much that is. */
export function correctQuotas(draft: Draft, type: "refund" | "reinstate", jobId: string, index: number): void {
  const { rules, observedRules } = draft.workflow;
  if (![...rules, ...observedRules].some(({ quota }) => quota)) return;
  draft.quotaChanges.push({ type, source: sourceOf(draft, jobId, index) });
}

function sourceOf({ run }: Draft, jobId: string, index: number): string {
  return `${run.id}/${jobId}/${index}`;
}
