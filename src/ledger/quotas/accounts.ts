import Big from "big.js";
import type { QuotaWindow } from "../../common/quotas.js";
import type { Key } from "../key.js";
import { query, queryOne, type Work } from "../store.js";
import { firstReaching, sumUntil } from "./sums.js";

/** What has been spent under one key of one rule. */
export type AccountRow = {
  id: string;
  workflow: string;
  rule: string;
  /** The key, masked and cut short. */
  label: string;
  /** How many spends it has, refunded ones too. */
  count: number;
  /** The sum of those that stand. */
  total: string;
  last_time: number;
};

export type SpendRow = { account: string; number: number; time: number; amount: string; refunded: number };

/** A key may be long or hold a secret, so it is kept whole only in this fingerprint. */
export function accountId(key: Pick<Key, "fingerprint">, workflow: string, { rule, per }: QuotaWindow): string {
  return key.fingerprint(JSON.stringify(["quota", workflow, rule, per]));
}

export function readAccount(id: string): Work<AccountRow | undefined> {
  return queryOne<AccountRow>("SELECT * FROM quota_accounts WHERE id = ?", id);
}

/** What one send has spent, with a row for each quota. */
export function spendsOf(source: string): Work<SpendRow[]> {
  return query<SpendRow>("SELECT account, number, time, amount, refunded FROM spends WHERE source = ?", source);
}

/** The sum of the spends after `since`, without those of the sources in `except`. */
export function* spentSince(id: string, since: number | undefined, except: readonly string[] = []): Work<Big> {
  // Read before the total, so that a refund in between can only make the answer too low, which a commit then notices.
  let uncounted = yield* sumUntil(id, since);
  for (const source of except) {
    for (const { account, time, amount, refunded } of yield* spendsOf(source)) {
      if (account === id && !refunded && time > (since ?? -Infinity)) uncounted = uncounted.plus(amount);
    }
  }
  return new Big((yield* readAccount(id))?.total ?? 0).minus(uncounted);
}

/** The time of the spend by which those after `since` add up to `amount`. Undefined if they never do. */
export function* timeOfReaching(id: string, since: number | undefined, amount: Big): Work<number | undefined> {
  const account = yield* readAccount(id);
  if (!account) return undefined;
  const number = yield* firstReaching(id, account.count, amount.plus(yield* sumUntil(id, since)));
  const sql = "SELECT time FROM spends WHERE account = ? AND number = ?";
  return (yield* queryOne<{ time: number }>(sql, id, number))?.time;
}
