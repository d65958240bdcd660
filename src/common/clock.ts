import type { Signal } from "./cancellation.js";

/** The only source of time for runs, so that tests can replace it. */
export interface Clock {
  now(): number;
  /** Calls `action` once after `delayMs`, and returns the function that calls it off. */
  after(delayMs: number, action: () => void): () => void;
}

/** `setTimeout` fires at once past this, about 25 days. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, action) {
    let timer: NodeJS.Timeout;
    const arm = (leftMs: number) => {
      const next = leftMs > LONGEST_TIMEOUT_MS ? () => arm(leftMs - LONGEST_TIMEOUT_MS) : action;
      timer = setTimeout(next, Math.min(Math.max(leftMs, 0), LONGEST_TIMEOUT_MS));
    };
    arm(delayMs);
    return () => clearTimeout(timer);
  },
};

/** Resolves after `delayMs`, or as soon as `signal` aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: Signal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = () => {
      stopTimer();
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const stopTimer = clock.after(delayMs, wake);
    signal?.addEventListener("abort", wake);
  });
}
