import { PawlError } from "../common/errors.js";
import { type Ledger, openLedger } from "../ledger/index.js";
import type { Finding, Workflow } from "../workflow/index.js";

/** Tells the ledger a workflow's quotas, and warns of those that may have been renamed. */
export async function declareQuotas(workflow: Workflow, ledger: Ledger): Promise<Finding[]> {
  await ledger.quotas.declare(workflow.name, quotasOf(workflow));
  return findRenamed(workflow, ledger);
}

/** The same warnings for a file that is not served. It changes no ledger, and has none to give if it can read none. */
export async function checkQuotaNames(workflow: Workflow, location: string | undefined): Promise<Finding[]> {
  if (!quotasOf(workflow).length) return [];
  try {
    const ledger = await openLedger(location, { create: false, migrate: false });
    return await findRenamed(workflow, ledger).finally(() => ledger.close());
  } catch (error) {
    if (error instanceof PawlError) return [];
    throw error;
  }
}

function quotasOf({ rules, observedRules }: Workflow) {
  return [...rules, ...observedRules].flatMap(({ name, at, quota }) =>
    quota ? { rule: name, at, max: quota.max, withinMs: quota.withinMs } : [],
  );
}

/** A quota with no spends, while another that has some is gone, may be that one under a new name. */
async function findRenamed(workflow: Workflow, ledger: Ledger): Promise<Finding[]> {
  const quotas = quotasOf(workflow);
  const used = quotas.length ? await ledger.quotas.rulesWithSpends(workflow.name) : [];
  const gone = used.filter((name) => !quotas.some(({ rule }) => rule === name));
  if (!gone.length) return [];
  const former = gone.map((rule) => `"${rule}"`).join(" or ");
  return quotas
    .filter(({ rule }) => !used.includes(rule))
    .map(({ rule, at }) => ({
      severity: "warning",
      code: "renamed_quota",
      at: [...at, "name"],
      message: `the quota "${rule}" starts afresh: if its rule was renamed from ${former}, what was spent no longer counts`,
      hint: "Restore the old name to go on counting.",
    }));
}
