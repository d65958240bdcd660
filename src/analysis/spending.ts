import Big from "big.js";
import type { QuotaChange, QuotaWindow, Spend } from "../common/quotas.js";
import type { Gate } from "../states/index.js";

const ZERO = new Big(0);

interface Entry {
  readonly account: Entry[];
  readonly source: string;
  readonly time: number;
  readonly amount: Big;
  isRefunded: boolean;
  /** The sum of the account's spends that stand, up to this one. */
  total: Big;
}

/** What quotas have spent, where the gate runs without a ledger. */
export class MemorySpending {
  /** Each in the order of time. */
  readonly #accounts = new Map<string, Entry[]>();
  readonly #bySource = new Map<string, Entry[]>();
  readonly #added: Entry[] = [];

  spent(window: QuotaWindow & { time: number }, except: readonly string[]): Big {
    const account = this.#accountOf(window);
    const { since = -Infinity, time: now } = window;
    // Episodes may be replayed out of order, so a later spend counts too if it is near enough to share a window.
    const until = now + (now - since);
    return except
      .flatMap((source) => this.#bySource.get(source) ?? [])
      .filter((entry) => entry.account === account && !entry.isRefunded && entry.time > since)
      .reduce((sum, { amount }) => sum.minus(amount), sumUntil(account, until).minus(sumUntil(account, since)));
  }

  timeOfReaching(window: QuotaWindow, amount: Big): number | undefined {
    const account = this.#accountOf(window);
    const target = amount.plus(sumUntil(account, window.since ?? -Infinity));
    return account[firstWhere(account, ({ total }) => total.gte(target))]?.time;
  }

  add(spend: Pick<Spend, "rule" | "per" | "source" | "time" | "amount">): void {
    const { source, time, amount } = spend;
    const account = this.#accountOf(spend);
    const entry = { account, source, time, amount, isRefunded: false, total: ZERO };
    account.splice(indexAfter(account, time), 0, entry);
    this.#bySource.set(source, [...(this.#bySource.get(source) ?? []), entry]);
    this.#added.push(entry);
    retotalFrom(entry);
  }

  apply(change: QuotaChange): void {
    if (change.type === "spend") this.add(change);
    else for (const entry of this.#bySource.get(change.source) ?? []) setRefunded(entry, change.type === "refund");
  }

  /** Returns the function that takes back every spend made from now on. */
  checkpoint(): () => void {
    const { length } = this.#added;
    return () => {
      for (const entry of this.#added.splice(length)) setRefunded(entry, true);
    };
  }

  #accountOf({ rule, per }: Pick<QuotaWindow, "rule" | "per">): Entry[] {
    const key = JSON.stringify([rule, per]);
    const account = this.#accounts.get(key) ?? [];
    this.#accounts.set(key, account);
    return account;
  }
}

/** Does for a gate with a `MemorySpending` what a commit does for the live one. */
export function commitSpending({ spending }: Gate, changes: readonly QuotaChange[] = []): void {
  if (spending instanceof MemorySpending) for (const change of changes) spending.apply(change);
}

function setRefunded(entry: Entry, isRefunded: boolean): void {
  entry.isRefunded = isRefunded;
  retotalFrom(entry);
}

function retotalFrom(first: Entry): void {
  const { account } = first;
  const start = account.lastIndexOf(first);
  let total = account[start - 1]?.total ?? ZERO;
  for (const entry of account.slice(start)) {
    if (!entry.isRefunded) total = total.plus(entry.amount);
    entry.total = total;
  }
}

function sumUntil(account: readonly Entry[], time: number): Big {
  return account[indexAfter(account, time) - 1]?.total ?? ZERO;
}

function indexAfter(account: readonly Entry[], time: number): number {
  return firstWhere(account, (entry) => entry.time > time);
}

/** By bisection, so `holds` must be true of every entry after one that it is true of. */
function firstWhere(entries: readonly Entry[], holds: (entry: Entry) => boolean): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(entries[middle] as Entry)) high = middle;
    else low = middle + 1;
  }
  return low;
}
