/** Does pieces of work one at a time, in the order of asking. With nothing under way, the work begins at once. */
export class InOrder {
  readonly #waiting: (() => void)[] = [];
  #isBusy = false;

  async run<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    if (this.#isBusy) await new Promise<void>((begin) => this.#waiting.push(begin));
    this.#isBusy = true;
    try {
      return await work();
    } finally {
      const beginNext = this.#waiting.shift();
      this.#isBusy = beginNext !== undefined;
      beginNext?.();
    }
  }
}
