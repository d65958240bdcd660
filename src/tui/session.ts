import { messageOf, PawlError } from "../common/errors.js";
import type { OperatorClient, PendingApproval } from "../operator/client.js";
import type { InboxItem } from "./inbox.js";
import { type Page, Pager } from "./pager.js";
import { waitingPage } from "./pages.js";
import type { Store } from "./store.js";

/** A new connection, which finds a daemon that was started after the view. */
export type Reconnect = () => Promise<{ client: OperatorClient; close(): Promise<void> }>;

export const PANES = ["runs", "waiting", "log"] as const;
export type Pane = (typeof PANES)[number];

/** A question on the last rows. It holds on to what it is about, whatever moves above it. */
export interface Prompt {
  label: string;
  text: string;
  /** What Enter does. */
  readonly verb: string;
  readonly placeholder: string;
  tab?: { readonly verb: string; press(): void };
  submit(text: string): void;
}

interface Parts {
  readonly client: OperatorClient;
  readonly store: Store;
  readonly reconnect: Reconnect;
  readonly changed: () => void;
  readonly quit: () => void;
}

/** A decision that comes sooner than this after an approval was opened was typed before anyone saw it. */
const READING_MS = 400;

/** Where the operator is, and what they have open. */
export class Session {
  readonly client: OperatorClient;
  readonly store: Store;
  readonly reconnect: Reconnect;
  readonly changed: () => void;
  readonly quit: () => void;

  pane: Pane = "runs";
  /** The key of the selected waiting item. */
  waitingKey: string | undefined;
  pager: Pager | undefined;
  /** The approval in the pager. It is the only one that a key can decide. */
  review: { readonly approval: PendingApproval; isSeen: boolean } | undefined;
  prompt: Prompt | undefined;
  notice: { readonly text: string; readonly isFailure?: boolean } | undefined;
  isBusy = false;

  constructor(parts: Parts) {
    this.client = parts.client;
    this.store = parts.store;
    this.reconnect = parts.reconnect;
    this.changed = parts.changed;
    this.quit = parts.quit;
  }

  get selectedWaiting(): InboxItem | undefined {
    return this.store.waiting.find(({ key }) => key === this.waitingKey);
  }

  /** What stands between the open approval and a `y`. */
  get reviewState(): "gone" | "unread" | "ready" | undefined {
    const { review, pager, store } = this;
    if (!review) return undefined;
    if (!store.waiting.some(({ key }) => key === review.approval.id)) return "gone";
    return review.isSeen && pager?.hasShownEnd ? "ready" : "unread";
  }

  open(page: Page | undefined): void {
    this.pager = page && new Pager(page);
    this.review = undefined;
  }

  openWaiting(item: InboxItem): void {
    this.open(waitingPage(item));
    if (item.kind !== "approval") return;
    const review = { approval: item, isSeen: false };
    this.review = review;
    // Counted from the frame, which a large argument delays.
    this.changed();
    setImmediate(() =>
      setTimeout(() => {
        review.isSeen = true;
        this.changed();
      }, READING_MS),
    );
  }

  /** Does one request at a time, and tells how it ended. After a failure, what was typed is still there. */
  async attempt(work: () => Promise<string | undefined>): Promise<void> {
    if (this.isBusy) return;
    const { prompt } = this;
    this.isBusy = true;
    try {
      const text = await work();
      if (this.prompt === prompt) this.prompt = undefined;
      this.notice = text === undefined ? undefined : { text };
    } catch (error) {
      this.notice = { text: explain(error), isFailure: true };
    }
    this.isBusy = false;
    this.store.refresh();
    this.changed();
  }
}

export function explain(error: unknown): string {
  return error instanceof PawlError && error.hint ? `${error.message} ${error.hint}` : messageOf(error);
}
