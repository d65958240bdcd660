import type { Closure, Freeze, Handoff, Inbox, OfRun, PendingApproval, WriteInDoubt } from "../operator/client.js";

/** One thing that waits for a person. */
export type WaitingItem =
  | ({ readonly kind: "approval" } & PendingApproval)
  | ({ readonly kind: "in doubt" } & WriteInDoubt)
  | ({ readonly kind: "handoff" } & Handoff)
  | ({ readonly kind: "frozen" } & Freeze);

/** INVARIANT: a row stands for one item for good, so a selection or a prompt that holds it can't drift to another. */
export interface InboxRow {
  /** As it was last read. */
  item: WaitingItem;
  /** When it was found to wait no more. */
  closedAt?: number;
  /** What became of it, once that has been read. */
  closure?: Closure | null;
  /** Whether its page was open after it closed. */
  isClosureSeen?: boolean;
}

const KINDS: readonly WaitingItem["kind"][] = ["approval", "in doubt", "handoff", "frozen"];
const CLOSED_STAYS_MS = 60_000;
const MOST_CLOSED = 20;
/** A key that comes this soon after an item closed was meant for that item. */
const REACTION_MS = 1000;

/** What waits, by kind and then in the order of arrival. What someone else closes keeps its place for a while. */
export class InboxList {
  rows: readonly InboxRow[] = [];
  /** Only a key changes it, and its row stays for as long as it is selected. */
  selected: InboxRow | undefined;

  get open(): InboxRow[] {
    return this.rows.filter((row) => !isClosed(row));
  }

  update(inbox: Inbox, now = Date.now()): void {
    const unmatched = new Map(itemsIn(inbox).map((item) => [item.item, item]));
    for (const row of this.open) {
      const key = row.item.item;
      const item = unmatched.get(key);
      if (item) row.item = item;
      else row.closedAt = now;
      unmatched.delete(key);
    }
    const recent = this.rows
      .filter(({ closedAt = -Infinity }) => now - closedAt < CLOSED_STAYS_MS)
      .sort((a, b) => Number(b.closedAt) - Number(a.closedAt));
    this.dropClosed([this.selected, ...recent.slice(0, MOST_CLOSED)]);
    const arrivals = [...unmatched.values()].map((item) => ({ item }));
    this.rows = [...this.rows, ...arrivals].sort((a, b) => KINDS.indexOf(a.item.kind) - KINDS.indexOf(b.item.kind));
  }

  /** The row that a key means: among those that fit, an open one or one that has only just closed. */
  find(fits: (item: WaitingItem) => boolean, now = Date.now()): InboxRow | undefined {
    return this.rows.find(
      ({ item, closedAt = now, isClosureSeen }) => fits(item) && now - closedAt < REACTION_MS && !isClosureSeen,
    );
  }

  dropClosed(except: readonly (InboxRow | undefined)[] = []): void {
    this.#keep((row) => !isClosed(row) || except.includes(row));
  }

  remove(row: InboxRow): void {
    this.#keep((each) => each !== row);
  }

  #keep(stays: (row: InboxRow) => boolean): void {
    this.rows = this.rows.filter(stays);
    if (this.selected && !stays(this.selected)) this.selected = undefined;
  }
}

export function isClosed({ closedAt }: InboxRow): boolean {
  return closedAt !== undefined;
}

/** Such an approval counts only the yes of a named person, and the terminal view has no token to name one. */
export function needsSigners({ count }: PendingApproval): boolean {
  return count !== null;
}

export function nameOfRun({ run, runName }: Pick<OfRun, "run" | "runName">): string {
  return runName ?? run;
}

function itemsIn({ approvals, doubts, handoffs, frozen }: Inbox): WaitingItem[] {
  return [
    ...approvals.map((each): WaitingItem => ({ ...each, kind: "approval" })),
    ...doubts.map((each): WaitingItem => ({ ...each, kind: "in doubt" })),
    ...handoffs.map((each): WaitingItem => ({ ...each, kind: "handoff" })),
    ...frozen.map((each): WaitingItem => ({ ...each, kind: "frozen" })),
  ];
}
