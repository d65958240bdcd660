import type { Clock } from "./clock.js";

/** Calls `action` once `delayMs` have passed, not counting the time for which it is paused. */
export class PausableTimer {
  readonly #clock: Clock;
  readonly #action: () => void;
  #leftMs: number;
  #pauses = 0;
  #isOver = false;
  #running: { readonly since: number; readonly stop: () => void } | undefined;

  constructor(clock: Clock, delayMs: number, action: () => void) {
    this.#clock = clock;
    this.#leftMs = delayMs;
    this.#action = action;
    this.#run();
  }

  get leftMs(): number {
    return this.#leftMs - (this.#running ? this.#clock.now() - this.#running.since : 0);
  }

  /** Returns the function that ends this pause, to be called once. Pauses may overlap. */
  pause(): () => void {
    this.#pauses++;
    this.#leftMs = this.leftMs;
    this.#running?.stop();
    this.#running = undefined;
    return () => {
      if (--this.#pauses === 0) this.#run();
    };
  }

  stop(): void {
    this.#isOver = true;
    this.#running?.stop();
  }

  #run(): void {
    if (this.#isOver || this.#leftMs === Infinity) return;
    const stop = this.#clock.after(this.#leftMs, () => {
      this.#isOver = true;
      this.#action();
    });
    this.#running = { since: this.#clock.now(), stop };
  }
}
