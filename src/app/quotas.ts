import type { Ledger } from "../ledger/index.js";
import type { Logger } from "../redact/index.js";
import type { Workflow } from "../workflow/index.js";

/** Tells the ledger a workflow's quotas. One that is new while another has gone may be that one, renamed by mistake. */
export async function declareQuotas(
  { name, rules, observedRules }: Workflow,
  ledger: Ledger,
  logger: Logger,
): Promise<void> {
  const quotas = [...rules, ...observedRules].flatMap(({ name: rule, quota }) =>
    quota ? { rule, max: quota.max, withinMs: quota.withinMs } : [],
  );
  const { unused, gone } = await ledger.quotas.declare(name, quotas);
  if (!gone.length) return;
  const former = gone.map((rule) => `"${rule}"`).join(" or ");
  for (const rule of unused) {
    logger.warn(
      { workflow: name, rule },
      `The quota "${rule}" starts afresh. If its rule was renamed from ${former}, what was spent under that name no longer counts`,
    );
  }
}
