const QUIET_START_MS = 500;
const REDRAW_MS = 100;
const WIDTH = 30;
const CLEAR_LINE = "\r\u001b[K";

/** A bar on a terminal's stderr. Short work never shows it, and a pipe never does. */
export class ProgressBar {
  readonly #total: number;
  #nextDrawAt = Date.now() + QUIET_START_MS;
  #isDrawn = false;

  /** With a `total` of 0, as for a pipe of unknown length, only the label is shown. */
  constructor(total: number) {
    this.#total = total;
  }

  update(done: number, label: string): void {
    if (!process.stderr.isTTY || Date.now() < this.#nextDrawAt) return;
    const share = Math.min(done / this.#total, 1);
    const bar = this.#total ? `${"█".repeat(share * WIDTH).padEnd(WIDTH, "░")} ${Math.floor(share * 100)}%  ` : "";
    // A line that wraps could not be cleared.
    process.stderr.write(CLEAR_LINE + `${bar}${label}`.slice(0, (process.stderr.columns || 80) - 1));
    this.#nextDrawAt = Date.now() + REDRAW_MS;
    this.#isDrawn = true;
  }

  clear(): void {
    if (this.#isDrawn) process.stderr.write(CLEAR_LINE);
    this.#isDrawn = false;
  }
}
