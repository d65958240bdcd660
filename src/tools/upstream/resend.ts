import { backoffMs } from "../../common/backoff.js";
import type { Signal } from "../../common/cancellation.js";
import { type Clock, sleep } from "../../common/clock.js";
import { type Remedy, RequestFailure } from "./failures.js";

/** The least pause, so that `Retry-After: 0` makes no busy loop. */
const BACKOFF = { firstMs: 100, longestMs: 10_000 };
/** A process that oversleeps by more was suspended, and another may have taken its write over meanwhile. */
const LONGEST_OVERSLEEP_MS = 5000;

export interface Terms {
  readonly isWrite: boolean;
  /** When the caller stops waiting. */
  readonly deadline: number;
  readonly signal: Signal;
}

/**
 * Repeats `attempt` while it fails in a way that has a remedy: once for a new session, once for a new token, and after
 * each pause that ends before the deadline.
 *
 * INVARIANT: a write is repeated only when the server's answer proves that it was not carried out.
 */
export async function withResends<T>(clock: Clock, terms: Terms, attempt: () => Promise<T>): Promise<T> {
  let tried: Remedy["is"][] = [];
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      const remedy = error instanceof RequestFailure ? error.remedy : undefined;
      if (!remedy || (terms.isWrite && !remedy.isSafeForWrites) || tried.includes(remedy.is)) throw error;
      const pauseMs = remedy.is === "pause" ? Math.max(remedy.pauseMs, backoffMs(BACKOFF, tries)) : 0;
      const dueAt = clock.now() + pauseMs;
      if (dueAt >= terms.deadline) throw error;
      if (pauseMs > 0) await sleep(clock, pauseMs, terms.signal);
      if (terms.signal.aborted || (terms.isWrite && clock.now() - dueAt > LONGEST_OVERSLEEP_MS)) throw error;
      // A session or a token may well expire during a pause.
      tried = remedy.is === "pause" ? [] : [...tried, remedy.is];
    }
  }
}
