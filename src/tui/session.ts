import { messageOf, PawlError } from "../common/errors.js";
import type { OperatorClient } from "../operator/client.js";
import { type InboxRow, isClosed, type WaitingItem } from "./inbox.js";
import { type Page, Pager } from "./pager.js";
import { Review } from "./review.js";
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
  /** What one should know before answering. */
  note?: string;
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

export interface Notice {
  readonly text: string;
  readonly isFailure?: boolean;
}

/** Where the operator is, and what they have open. */
export class Session {
  readonly client: OperatorClient;
  readonly store: Store;
  readonly reconnect: Reconnect;
  readonly changed: () => void;
  readonly quit: () => void;

  pane: Pane = "runs";
  pager: Pager | undefined;
  /** The waiting item in the pager. It is the only one that a key can decide. */
  review: Review | undefined;
  prompt: Prompt | undefined;
  notice: Notice | undefined;
  isBusy = false;

  constructor(parts: Parts) {
    this.client = parts.client;
    this.store = parts.store;
    this.reconnect = parts.reconnect;
    this.changed = parts.changed;
    this.quit = parts.quit;
  }

  open(page: Page | undefined): void {
    if (this.review && isClosed(this.review.row)) this.review.row.isClosureSeen = true;
    this.pager = page && new Pager(page);
    this.review = undefined;
  }

  openItem(row: InboxRow, revealed?: WaitingItem): void {
    this.review = new Review(row, revealed ?? row.item, this.changed);
    this.pager = this.review.pager;
  }

  fail(text: string): void {
    this.notice = { text, isFailure: true };
  }

  /** Does one request at a time, and tells how it ended. After a failure, what was typed is still on screen. */
  async attempt(work: () => Promise<Notice | undefined>): Promise<void> {
    if (this.isBusy) return;
    const { prompt } = this;
    this.isBusy = true;
    try {
      this.notice = await work();
      if (this.prompt === prompt) this.prompt = undefined;
    } catch (error) {
      const isDismissed = prompt?.text && this.prompt !== prompt;
      this.fail(explain(error) + (isDismissed ? ` You had typed: ${prompt.text}` : ""));
    }
    this.isBusy = false;
    this.store.refresh();
    this.changed();
  }
}

export function explain(error: unknown): string {
  const hint = error instanceof PawlError ? (error.formHint ?? error.hint) : undefined;
  return hint ? `${messageOf(error)} ${hint}` : messageOf(error);
}
