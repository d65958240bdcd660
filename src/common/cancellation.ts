/** The part of an `AbortSignal` that calls need. */
export interface Signal {
  readonly aborted: boolean;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

/**
 * A `Signal` and its controller in one. Each call needs three, and Node 20 is slow to make an `AbortSignal`: with
 * `AbortController` in its place, a read took about 11% more CPU time and a write 6% more.
 */
export class Cancellation implements Signal {
  aborted = false;
  #listeners: readonly (() => void)[] = [];

  addEventListener(_: "abort", listener: () => void): void {
    this.#listeners = [...this.#listeners, listener];
  }

  removeEventListener(_: "abort", listener: () => void): void {
    this.#listeners = this.#listeners.filter((other) => other !== listener);
  }

  abort(): void {
    if (this.aborted) return;
    this.aborted = true;
    for (const listener of this.#listeners) listener();
  }
}

/** For code that is not ours, and wants the real thing. */
export function toAbortSignal(signal: Signal): AbortSignal {
  const controller = new AbortController();
  if (signal.aborted) controller.abort();
  else signal.addEventListener("abort", () => controller.abort());
  return controller.signal;
}
