import Big from "big.js";
import type { QuotaChange, Spend } from "../../common/quotas.js";
import type { Key } from "../key.js";
import { type Dialect, insert, lock, query, type Work } from "../store.js";
import { type AccountRow, accountId, readAccount, spendsOf } from "./accounts.js";
import { addToSubtotals, subtotalFor, sumUntil } from "./sums.js";

/** Rolls back a commit with a spend for which another run has taken the room. */
export class QuotaConflict extends Error {}

export interface QuotaWriter {
  readonly dialect: Dialect;
  readonly key: Key;
  readonly workflow: string;
  readonly labelOf: (spend: Spend) => string;
}

/**
 * Applies a commit's changes in order. Spends that all fit don't conflict, in whatever order they come.
 *
 * INVARIANT: accounts are the last thing that a commit locks, and all lock them in one order, so none can deadlock.
 */
export function* applyQuotaChanges(writer: QuotaWriter, changes: readonly QuotaChange[]): Work<void> {
  const { dialect, key, workflow } = writer;
  const accounts = new Set<string>();
  for (const change of changes) {
    if (change.type === "spend") accounts.add(accountId(key, workflow, change));
    else for (const { account } of yield* spendsOf(change.source)) accounts.add(account);
  }
  for (const id of [...accounts].sort()) yield* lock(dialect, `quota ${id}`);

  for (const change of changes) {
    if (change.type === "spend") yield* addSpend(writer, change);
    else yield* setRefunded(change.source, change.type === "refund");
  }
}

function* addSpend(writer: QuotaWriter, spend: Spend): Work<void> {
  const { source, amount, since, max } = spend;
  const id = accountId(writer.key, writer.workflow, spend);
  const account = (yield* readAccount(id)) ?? (yield* openAccount(writer, id, spend));
  const number = account.count + 1;
  // The clocks of two replicas may differ, and the numbers must stay in the order of time.
  const time = Math.max(spend.time, account.last_time);
  const subtotal = yield* subtotalFor(id, number, amount);
  const inserted = yield* query(
    `INSERT INTO spends (account, number, time, source, amount, subtotal, refunded) VALUES (?, ?, ?, ?, ?, ?, 0)
     ON CONFLICT (source, account) DO NOTHING RETURNING number`,
    ...[id, number, time, source, amount.toString(), subtotal.toString()],
  );
  // A plain read has no revision to stop its input from being applied twice, after a commit that went unconfirmed.
  if (!inserted.length) return;

  const total = amount.plus(account.total);
  if (total.minus(yield* sumUntil(id, since)).gt(max)) throw new QuotaConflict();
  const sql = "UPDATE quota_accounts SET count = ?, total = ?, last_time = ? WHERE id = ?";
  yield* query(sql, number, total.toString(), time, id);
}

function* openAccount({ workflow, labelOf }: QuotaWriter, id: string, spend: Spend): Work<AccountRow> {
  const account = {
    id,
    workflow,
    rule: spend.rule,
    label: labelOf(spend),
    count: 0,
    total: "0",
    last_time: spend.time,
  };
  yield* insert("quota_accounts", account);
  return account;
}

function* setRefunded(source: string, isRefunded: boolean): Work<void> {
  for (const { account: id, number, amount, refunded } of yield* spendsOf(source)) {
    const account = Boolean(refunded) !== isRefunded && (yield* readAccount(id));
    if (!account) continue;
    const change = new Big(amount).times(isRefunded ? -1 : 1);
    yield* query("UPDATE spends SET refunded = ? WHERE account = ? AND number = ?", Number(isRefunded), id, number);
    yield* addToSubtotals(id, number, account.count, change);
    yield* query("UPDATE quota_accounts SET total = ? WHERE id = ?", change.plus(account.total).toString(), id);
  }
}
