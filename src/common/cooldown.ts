import { type BackoffPolicy, backoffMs } from "./backoff.js";
import type { Clock } from "./clock.js";

export const SERVER_BACKOFF = { firstMs: 500, longestMs: 30_000 };

/** Says when something that failed may be tried again: at once the first time, and then after a growing pause. */
export class Cooldown {
  readonly #clock: Clock;
  readonly #policy: BackoffPolicy;
  #failures = 0;
  #dueAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock, policy: BackoffPolicy = SERVER_BACKOFF) {
    this.#clock = clock;
    this.#policy = policy;
  }

  get isOver(): boolean {
    return this.#clock.now() >= this.#dueAt;
  }

  fail(): void {
    this.#dueAt = this.#clock.now() + backoffMs(this.#policy, this.#failures++);
  }

  reset(): void {
    this.#failures = 0;
    this.#dueAt = Number.NEGATIVE_INFINITY;
  }
}
