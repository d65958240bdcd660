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

  ringBy(time: number | undefined): void {
    if (time === undefined || time >= this.#at) return;
    this.#cancel?.();
    this.#at = time;
    this.#cancel = this.#clock.after(time - this.#clock.now(), () => {
      this.#at = Infinity;
      this.#ring();
    });
  }

  /** For good. */
  stop(): void {
    this.#cancel?.();
    this.#at = -Infinity;
  }
}
