import Big from "big.js";
import type { QuotaWindow } from "../../common/quotas.js";
import type { Keyring } from "../keyring.js";
import { type Dialect, insert, lock, query, queryOne, type Store, type Value, type Work } from "../store.js";
import { type AccountRow, accountId, spentSince, timeOfReaching } from "./accounts.js";

/** Reads what quotas have spent. Only a run's commit can spend or refund. */
export interface QuotaStore {
  /** The sum of a window's spends, without those of the sources in `except`. */
  spent(workflow: string, window: QuotaWindow, except?: readonly string[]): Promise<Big>;
  /** The time of the spend by which a window's oldest spends add up to `amount`. Undefined if they never do. */
  timeOfReaching(workflow: string, window: QuotaWindow, amount: Big): Promise<number | undefined>;
  /** Notes which quotas a workflow has now, for `list`. */
  declare(workflow: string, quotas: readonly DeclaredQuota[]): Promise<void>;
  /** The names of the rules, past or present, under which the workflow has ever spent. */
  rulesWithSpends(workflow: string): Promise<string[]>;
  /** An entry for each key of each rule, the most recently spent first. */
  list(query: { workflow?: string; rule?: string; now: number; limit: number }): Promise<QuotaUse[]>;
  /** When a key next has more room, and when all of it is back. Undefined if nothing is spent, or it never renews. */
  renewalOf(use: QuotaUse, now: number): Promise<{ next: number; whole: number } | undefined>;
}

export interface DeclaredQuota {
  readonly rule: string;
  readonly max: number;
  readonly withinMs: number | undefined;
}

export interface QuotaUse extends Pick<AccountRow, "id" | "workflow" | "rule" | "label"> {
  readonly spent: Big;
  readonly lastSpentAt: number;
  /** Undefined when the workflow no longer has it. */
  readonly quota: DeclaredQuota | undefined;
}

/** A quota that has left its workflow keeps its row, without a `max`. */
type QuotaRow = { rule: string; max: string | null; within_ms: number | null };

export function createQuotaStore(store: Store, keyring: Keyring): QuotaStore {
  const idOf = (workflow: string, window: QuotaWindow) => accountId(keyring.require(), workflow, window);
  return {
    spent: (workflow, window, except) => store.read(() => spentSince(idOf(workflow, window), window.since, except)),
    timeOfReaching: (workflow, window, amount) =>
      store.read(() => timeOfReaching(idOf(workflow, window), window.since, amount)),
    async declare(workflow, quotas) {
      const isCurrent = (rows: QuotaRow[]) => {
        const stored = rows.flatMap((row) => quotaOf(row) ?? []);
        return textOf(stored) === textOf(quotas);
      };
      if (!isCurrent(await store.read(() => readQuotas(workflow)))) {
        await store.write(() => saveQuotas(store.dialect, workflow, quotas), { sync: false });
      }
    },
    rulesWithSpends: (workflow) => store.read(() => findRulesWithSpends(workflow)),
    list: (filter) => store.read(() => listUses(filter)),
    renewalOf: (use, now) => store.read(() => findRenewal(use, now)),
  };
}

function quotaOf({ rule, max, within_ms }: QuotaRow): DeclaredQuota | undefined {
  return max === null ? undefined : { rule, max: Number(max), withinMs: within_ms ?? undefined };
}

function textOf(quotas: readonly DeclaredQuota[]): string {
  return String(quotas.map(({ rule, max, withinMs }) => `${rule}/${max}/${withinMs}`).sort());
}

function readQuotas(workflow: string): Work<QuotaRow[]> {
  return query<QuotaRow>("SELECT rule, max, within_ms FROM quotas WHERE workflow = ? ORDER BY rule", workflow);
}

function* saveQuotas(dialect: Dialect, workflow: string, quotas: readonly DeclaredQuota[]): Work<void> {
  yield* lock(dialect, `quotas of ${workflow}`);
  yield* query("UPDATE quotas SET max = NULL, within_ms = NULL WHERE workflow = ?", workflow);
  for (const { rule, max, withinMs = null } of quotas) {
    yield* query("DELETE FROM quotas WHERE workflow = ? AND rule = ?", workflow, rule);
    yield* insert("quotas", { workflow, rule, max: String(max), within_ms: withinMs });
  }
}

function* findRulesWithSpends(workflow: string): Work<string[]> {
  const found: string[] = [];
  for (const { rule } of yield* readQuotas(workflow)) {
    const sql = "SELECT id FROM quota_accounts WHERE workflow = ? AND rule = ? LIMIT 1";
    if (yield* queryOne(sql, workflow, rule)) found.push(rule);
  }
  return found;
}

function* listUses({ workflow, rule, now, limit }: Parameters<QuotaStore["list"]>[0]): Work<QuotaUse[]> {
  const filters = Object.entries({ workflow, rule }).filter((entry): entry is [string, string] => !!entry[1]);
  const parameters: Value[] = [...filters.map(([, value]) => value), limit];
  const rows = yield* query<AccountRow & QuotaRow>(
    `SELECT * FROM quota_accounts LEFT JOIN quotas USING (workflow, rule)
     WHERE ${["TRUE", ...filters.map(([column]) => `${column} = ?`)].join(" AND ")}
     ORDER BY last_time DESC, rule, id LIMIT ?`,
    ...parameters,
  );
  const uses: QuotaUse[] = [];
  for (const row of rows) {
    const quota = quotaOf(row);
    const spent = yield* spentSince(row.id, quota?.withinMs === undefined ? undefined : now - quota.withinMs);
    uses.push({
      id: row.id,
      workflow: row.workflow,
      rule: row.rule,
      label: row.label,
      spent,
      lastSpentAt: row.last_time,
      quota,
    });
  }
  return uses;
}

function* findRenewal({ id, spent, quota }: QuotaUse, now: number) {
  if (quota?.withinMs === undefined || spent.lte(0)) return undefined;
  const { max, withinMs } = quota;
  // After `max` was lowered, what is over it must leave the window first. The least amount passes over refunded spends.
  const least = (spent.gt(max) ? spent.minus(max) : new Big(0)).plus(Number.MIN_VALUE);
  const whole = yield* timeOfReaching(id, now - withinMs, spent);
  const next = (yield* timeOfReaching(id, now - withinMs, least)) ?? whole;
  return next === undefined || whole === undefined ? undefined : { next: next + withinMs, whole: whole + withinMs };
}
