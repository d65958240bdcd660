import type { Clock } from "../common/clock.js";

/** One timer that only ever moves earlier. Ringing too soon must be harmless to whoever it wakes. */
export class Alarm {
  readonly #clock: Clock;
  readonly #ring: () => void;
  #at = Infinity;
  #cancel: (() => void) | undefined;

  constructor(clock: Clock, ring: () => void) {
    this.#clock = clock;
    this.#ring = ring;
  }

  ringBy(time: number): void {
    if (time >= this.#at) return;
    this.#cancel?.();
    this.#at = time;
    this.#cancel = this.#clock.after(time - this.#clock.now(), () => {
      this.#at = Infinity;
      this.#ring();
    });
  }

  ringWithin(delayMs: number): void {
    this.ringBy(this.#clock.now() + delayMs);
  }

  /** It never rings again, and can't be set again. */
  stop(): void {
    this.#cancel?.();
    this.#at = -Infinity;
  }
}
