import Big from "big.js";
import { query, queryOne, type Work } from "../store.js";

/*
 * The spends of an account are numbered from 1 in the order of time, and form a Fenwick tree: the `subtotal` of spend N
 * is the sum of the last `spanOf(N)` spends up to N. So a sum over any window, a new spend and a refund each touch at
 * most log2(N) rows. Sums are made here, since SQLite has no exact decimals.
 */

const ZERO = new Big(0);

type Subtotal = { number: number; subtotal: string };

/** The sum of the spends from `after + 1` to `last`. `after` is 0, or the start of the span of `last + 1`. */
function* sumUpTo(account: string, last: number, after = 0): Work<Big> {
  const numbers: number[] = [];
  for (let number = last; number > after; number -= spanOf(number)) numbers.push(number);
  return (yield* readSubtotals(account, numbers)).reduce((sum, { subtotal }) => sum.plus(subtotal), ZERO);
}

/** The subtotal that a new spend is to have. */
export function* subtotalFor(account: string, number: number, amount: Big): Work<Big> {
  return (yield* sumUpTo(account, number - 1, number - spanOf(number))).plus(amount);
}

/** Adds to every subtotal that includes one spend. `count` is the number of the account's last spend. */
export function* addToSubtotals(account: string, spend: number, count: number, amount: Big): Work<void> {
  const numbers: number[] = [];
  for (let number = spend; number <= count; number += spanOf(number)) numbers.push(number);
  for (const { number, subtotal } of yield* readSubtotals(account, numbers)) {
    const sql = "UPDATE spends SET subtotal = ? WHERE account = ? AND number = ?";
    yield* query(sql, amount.plus(subtotal).toString(), account, number);
  }
}

/** The number of the first spend by which the sum reaches `target`, or `count + 1` if it never does. */
export function* firstReaching(account: string, count: number, target: Big): Work<number> {
  let [number, left] = [0, target];
  for (let span = 2 ** Math.floor(Math.log2(count)); span >= 1; span /= 2) {
    const [next] = yield* readSubtotals(account, [number + span]);
    if (next && left.gt(next.subtotal)) [number, left] = [next.number, left.minus(next.subtotal)];
  }
  return number + 1;
}

/** The sum of the spends that were made up to a time. */
export function* sumUntil(account: string, time: number | undefined): Work<Big> {
  if (time === undefined) return ZERO;
  // `time >= 0` is the condition of the index `spends_by_time`, which would not be used without it.
  const sql = `SELECT number FROM spends WHERE account = ? AND time >= 0 AND time <= ?
    ORDER BY time DESC, number DESC LIMIT 1`;
  return yield* sumUpTo(account, (yield* queryOne<{ number: number }>(sql, account, time))?.number ?? 0);
}

function* readSubtotals(account: string, numbers: readonly number[]): Work<Subtotal[]> {
  if (!numbers.length) return [];
  // Not `number IN (…)`, for which a plan that PostgreSQL made while the table was small walks the whole account.
  const sql = numbers.map(() => "SELECT number, subtotal FROM spends WHERE account = ? AND number = ?");
  return yield* query<Subtotal>(sql.join(" UNION ALL "), ...numbers.flatMap((number) => [account, number]));
}

/** The greatest power of two that divides a number. */
function spanOf(number: number): number {
  let span = 1;
  while (number % (2 * span) === 0) span *= 2;
  return span;
}
