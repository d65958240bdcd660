import Big from "big.js";
import type { QuotaUse } from "../ledger/index.js";
import { formatDuration } from "../workflow/index.js";
import { isoTime } from "./events.js";
import type { RunRegistry } from "./run-registry.js";
import type { QuotaQuery, QuotaSummary } from "./types.js";

const DEFAULT_KEYS_LISTED = 1000;

export async function listQuotas({ ledger, clock }: RunRegistry, query: QuotaQuery): Promise<QuotaSummary[]> {
  const uses = await ledger.quotas.list({ ...query, limit: query.limit ?? DEFAULT_KEYS_LISTED, now: clock.now() });
  return uses.map(toQuotaSummary);
}

export function toQuotaSummary({ workflow, rule, label, spent, quota, lastSpentAt }: QuotaUse): QuotaSummary {
  return {
    workflow,
    rule,
    per: label,
    spent: spent.toNumber(),
    max: quota?.max ?? null,
    left: quota ? Math.max(new Big(quota.max).minus(spent).toNumber(), 0) : null,
    within: quota?.withinMs === undefined ? null : formatDuration(quota.withinMs),
    lastSpentAt: isoTime(lastSpentAt),
  };
}
