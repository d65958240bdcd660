import type { Clock } from "../../common/clock.js";

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;

/** Allows the first retry at once, and each later one after twice the wait of the last. */
export class Backoff {
  readonly #clock: Clock;
  #nextDelayMs = 0;
  #dueAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get isDue(): boolean {
    return this.#clock.now() >= this.#dueAt;
  }

  fail(): void {
    this.#dueAt = this.#clock.now() + this.#nextDelayMs;
    this.#nextDelayMs = Math.min(Math.max(this.#nextDelayMs * 2, FIRST_DELAY_MS), LONGEST_DELAY_MS);
  }

  reset(): void {
    this.#nextDelayMs = 0;
    this.#dueAt = Number.NEGATIVE_INFINITY;
  }
}
