import { type Json, nestsDeeperThan } from "../common/json.js";
import type { Message } from "../common/json-rpc.js";

const MIB = 1024 * 1024;
/** No request is started while its client has more than this left to read. */
export const MOST_UNREAD_BYTES = 8 * MIB;
const MOST_WAITING_BYTES = 32 * MIB;
/** What a waiting request holds beside its own text. */
const BYTES_PER_REQUEST = 512;
/**
 * The size of an answer is not known beforehand, so only this many requests are under way at first. While more wait,
 * each answer that finds the client keeping up makes room for one more.
 */
const FIRST_WINDOW = 40;
/** For a client that has fallen behind, and so is known to get large answers. */
const SMALLEST_WINDOW = 8;
const KEEPING_UP_BYTES = 256 * 1024;
/** A request that takes longer leaves the window, so that slow tools and waits for a person don't fill it for good. */
const WINDOW_MS = 2000;
const RETRY_MS = 20;
const DEEPEST_MEASURED = 500;

interface Waiting {
  readonly id: unknown;
  readonly bytes: number;
  readonly start: () => void;
}

/** Starts one client's requests in order, and no faster than it reads the answers. */
export class Pacer {
  /** Called when fewer requests may be waiting. */
  onProgress: (() => void) | undefined;
  readonly #unreadBytes: () => number;
  readonly #waiting = new Set<Waiting>();
  readonly #waitingById = new Map<unknown, Waiting>();
  /** When each request in the window was started, oldest first. */
  readonly #started = new Map<unknown, number>();
  #window = FIRST_WINDOW;
  #waitingBytes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(unreadBytes: () => number) {
    this.#unreadBytes = unreadBytes;
  }

  get waitingCount(): number {
    return this.#waiting.size;
  }

  /** Whether the transport should take no more requests for now. */
  get isFull(): boolean {
    return this.#waitingBytes > MOST_WAITING_BYTES;
  }

  admit(id: unknown, request: Message | Json, start: () => void): void {
    if (this.#waiting.size === 0 && this.#hasRoom()) {
      this.#start(id, start);
      return;
    }
    const size = nestsDeeperThan(request as Json, DEEPEST_MEASURED)
      ? MOST_WAITING_BYTES
      : JSON.stringify(request).length;
    const waiting = { id, start, bytes: size + BYTES_PER_REQUEST };
    this.#waiting.add(waiting);
    this.#waitingById.set(id, waiting);
    this.#waitingBytes += waiting.bytes;
    this.#retrySoon();
  }

  /** The request was answered or cancelled. If it is still waiting, it will not be started. */
  finish(id: unknown): void {
    if (this.#waiting.size === 0) {
      this.#started.delete(id);
      this.#window = Math.max(this.#window, FIRST_WINDOW);
      return;
    }
    const waiting = this.#started.delete(id) ? undefined : this.#waitingById.get(id);
    if (waiting) this.#remove(waiting);
    else this.#window = this.#unreadBytes() <= KEEPING_UP_BYTES ? this.#window + 1 : SMALLEST_WINDOW;
    // Not at once, since the requests behind it may be about to be cancelled too.
    queueMicrotask(() => this.#startWaiting());
  }

  dropWaiting(): void {
    for (const waiting of this.#waiting) this.#remove(waiting);
    this.onProgress?.();
  }

  #startWaiting(): void {
    for (const waiting of this.#waiting) {
      if (!this.#hasRoom()) break;
      this.#remove(waiting);
      this.#start(waiting.id, waiting.start);
    }
    if (this.#waiting.size > 0) this.#retrySoon();
    this.onProgress?.();
  }

  #start(id: unknown, start: () => void): void {
    this.#started.set(id, performance.now());
    start();
  }

  #remove(waiting: Waiting): void {
    this.#waiting.delete(waiting);
    if (this.#waitingById.get(waiting.id) === waiting) this.#waitingById.delete(waiting.id);
    this.#waitingBytes -= waiting.bytes;
  }

  #retrySoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#startWaiting();
    }, RETRY_MS);
  }

  #hasRoom(): boolean {
    for (const [id, startedAt] of this.#started) {
      if (performance.now() - startedAt < WINDOW_MS) break;
      this.#started.delete(id);
    }
    return this.#started.size < this.#window && this.#unreadBytes() <= MOST_UNREAD_BYTES;
  }
}
