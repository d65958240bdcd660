import { type InboxRow, isClosed, type WaitingItem } from "./inbox.js";
import { itemPage } from "./item-page.js";
import { Pager } from "./pager.js";

/** A decision that comes sooner than this after a page was opened was typed before anyone saw it. */
const READING_MS = 400;

/** A waiting item that is open in the pager. */
export class Review {
  readonly row: InboxRow;
  readonly pager: Pager;
  /** What the page shows: the row's item, or a copy with its secrets revealed. */
  item: WaitingItem;
  isSeen = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(row: InboxRow, item: WaitingItem, changed: () => void) {
    this.row = row;
    this.item = item;
    this.pager = new Pager(itemPage(item));
    // Counted from the frame, which a large argument delays.
    changed();
    setImmediate(() => {
      this.#timer = setTimeout(() => {
        this.isSeen = true;
        changed();
      }, READING_MS);
    });
  }

  get state(): "closed" | "unread" | "ready" {
    if (isClosed(this.row)) return "closed";
    return this.isSeen && this.pager.hasShownEnd ? "ready" : "unread";
  }

  /** Whether a deciding key may count. One that comes too soon starts the wait again, so a stream of them never does. */
  admitsKey(): boolean {
    if (!this.isSeen) this.#timer?.refresh();
    return this.isSeen;
  }

  /** Who has signed is all that can change while an item waits. */
  update(): void {
    const { item, row } = this;
    if (item.kind !== "approval" || row.item.kind !== "approval") return;
    if (item.signedBy.length === row.item.signedBy.length) return;
    this.item = { ...item, signedBy: row.item.signedBy };
    this.pager.replace(itemPage(this.item));
  }
}
