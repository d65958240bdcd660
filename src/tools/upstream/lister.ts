import { isDeepStrictEqual } from "node:util";
import type { Clock } from "../../common/clock.js";
import { Cooldown } from "../../common/cooldown.js";
import { messageOf } from "../../common/errors.js";
import type { Listing } from "../../workflow/catalog.js";

const DEFAULT_PATIENCE_MS = 10_000;
/** A server that took this long to fail is tried again with nobody waiting for it. */
const SLOW_FAILURE_MS = 5000;
/** Paces a server that announces changes without making any. */
const RELIST_PAUSE_MS = 1000;
/** Not every server announces a change, so `confirm` trusts a listing only for this long. */
const TRUSTED_MS = 5000;

interface ListerOptions {
  readonly clock: Clock;
  readonly patienceMs: number | undefined;
  /** The listing to give until the first `read` has ended. */
  readonly provisional: Listing | undefined;
  readonly read: () => Promise<Listing>;
  /** The fault to show while `read` takes too long. */
  readonly describeDelay: (waitedMs: number) => string;
  readonly onFailure: (fault: string) => void;
  readonly onChange: () => void;
}

/** Keeps one server's listing fresh, and decides who waits for it. A listing, once read, outlives any failure. */
export class Lister {
  listing: Listing;
  /** An attempt at the first listing, unless an earlier one was slow to fail. */
  starting: Promise<void> | undefined;
  readonly #options: ListerOptions;
  readonly #cooldown: Cooldown;
  /** `done` resolves to the fault, if there is one. */
  #attempt: { wait?: Promise<void>; done: Promise<string | undefined> } | undefined;
  /** Counts the hints that the tools may have changed. The listing was asked for after the first `#hintsSeen`. */
  #hints = 1;
  #hintsSeen = 0;
  #listedAt = Infinity;
  #isListed = false;
  #isStale = true;
  #isSlow = false;
  #isStopped = false;
  #stopTimer = () => {};

  constructor(options: ListerOptions) {
    this.#options = options;
    this.#cooldown = new Cooldown(options.clock);
    this.listing = options.provisional ?? { tools: new Map() };
  }

  get isProvisional(): boolean {
    return !this.#isListed && this.listing === this.#options.provisional;
  }

  /** Waits for a recent listing that was asked for after every hint so far, and rejects if there can be none. */
  async confirm(): Promise<void> {
    const isOld = this.#options.clock.now() - this.#listedAt > TRUSTED_MS;
    if (isOld && this.#hintsSeen === this.#hints) this.#hints++;
    const hints = this.#hints;
    while (this.#hintsSeen < hints) {
      if (this.#isStopped) throw new Error("Pawl is shutting down.");
      if (!this.#attempt) this.#begin();
      const fault = await this.#attempt?.done;
      if (fault !== undefined) throw new Error(fault);
    }
  }

  list(): Promise<void> | undefined {
    if (this.#isStale && !this.#attempt && !this.#isStopped && this.#cooldown.isOver) this.#begin();
    return this.#attempt?.wait;
  }

  /** The server's tools may have changed. */
  invalidate(): void {
    this.#hints++;
    this.#isStale = true;
    if (this.#isListed) this.relist();
  }

  /** Lists again now, whatever has failed before. */
  relist(): void {
    this.#hints++;
    this.#isStale = true;
    this.#cooldown.reset();
    void this.list();
  }

  stop(): void {
    this.#isStopped = true;
    this.#stopTimer();
  }

  #begin(): void {
    const { clock, describeDelay, patienceMs = DEFAULT_PATIENCE_MS } = this.#options;
    this.#stopTimer();
    this.#isStale = false;
    const done = this.#read();
    if (this.#isListed || this.#isSlow) {
      this.#attempt = { done };
      return;
    }
    this.starting = done.then(() => {});
    const wait = new Promise<void>((resolve) => {
      void done.then(() => resolve());
      this.#stopTimer = clock.after(patienceMs, () => {
        this.#attempt = { done };
        if (!this.isProvisional) this.#fail(describeDelay(patienceMs));
        resolve();
      });
    });
    this.#attempt = { wait, done };
  }

  async #read(): Promise<string | undefined> {
    const { clock, read } = this.#options;
    const startedAt = clock.now();
    const hints = this.#hints;
    const outcome = await read().catch(messageOf);
    this.#stopTimer();
    this.#attempt = undefined;
    this.starting = undefined;

    if (typeof outcome === "string") {
      this.#isStale = true;
      this.#isSlow = clock.now() - startedAt >= SLOW_FAILURE_MS;
      this.#cooldown.fail();
      this.#fail(outcome);
      return outcome;
    }
    this.#isListed = true;
    this.#listedAt = clock.now();
    this.#hintsSeen = hints;
    this.#cooldown.reset();
    const changed = this.#publish(outcome);
    if (changed) void this.list();
    else if (this.#isStale && !this.#isStopped) this.#stopTimer = clock.after(RELIST_PAUSE_MS, () => void this.list());
    return undefined;
  }

  #fail(fault: string): void {
    if (!this.#isStopped) this.#options.onFailure(fault);
    if (!this.#isListed) this.#publish({ tools: new Map(), fault });
  }

  #publish(listing: Listing): boolean {
    if (isDeepStrictEqual(listing, this.listing)) return false;
    this.listing = listing;
    this.#options.onChange();
    return true;
  }
}
