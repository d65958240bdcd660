import type { OperatorClient } from "../operator/client.js";
import { indexOfStep, type LogRow, MOST_LOG_ROWS, toLogRow } from "./log-row.js";
import { clamp } from "./text.js";

const EVENTS_PER_READ = 100;
/** How many rows are kept ready on each side of the cursor. */
const MARGIN = 100;

/** The part of one run's log that is near the cursor. */
export class LogWindow {
  readonly run: string;
  rows: LogRow[] = [];
  /** The steps that have been read are those after `after`, up to and including `until`. */
  #span = { after: 0, until: 0 };
  #lastStep: number;
  /** A step, or nothing while the window follows the end. */
  #cursor: number | undefined;

  constructor(run: string, lastStep: number, cursor?: number) {
    this.run = run;
    this.#lastStep = Math.max(lastStep, cursor ?? 0);
    this.#cursor = cursor;
    this.#restartAt(cursor === undefined ? lastStep : Math.max(cursor - EVENTS_PER_READ / 2, 0));
  }

  get isFollowing(): boolean {
    return this.#cursor === undefined;
  }

  get lastStep(): number {
    return this.#lastStep;
  }

  /** The step under the cursor, whether or not its row has been read. */
  get step(): number {
    return this.#cursor ?? this.#lastStep;
  }

  /** The place of the cursor in `rows`. */
  get index(): number {
    return indexOfStep(this.rows, this.#cursor);
  }

  get needsRead(): boolean {
    return this.#needsNewer || (this.#span.after > 0 && this.index < MARGIN);
  }

  get #needsNewer(): boolean {
    return this.#span.until < this.#lastStep && this.rows.length - this.index <= MARGIN;
  }

  grow(lastStep: number): void {
    this.#lastStep = Math.max(lastStep, this.#lastStep);
  }

  /** By a number of rows, which may be infinite. Past the last row, it follows again. */
  move(by: number): void {
    const index = this.index + by;
    if (by === -Infinity) {
      this.#cursor = 1;
      if (this.#span.after > 0) this.#restartAt(0);
    } else if (by === Infinity || (index >= this.rows.length && this.#span.until === this.#lastStep)) {
      this.#cursor = undefined;
      if (this.#span.until < this.#lastStep) this.#restartAt(this.#lastStep);
    } else this.#cursor = this.rows[clamp(index, 0, this.rows.length - 1)]?.step ?? this.#cursor;
  }

  /** Reads one page on the side that is short of rows. */
  async read(client: OperatorClient): Promise<void> {
    const span = this.#span;
    const isNewer = this.#needsNewer;
    const skips = isNewer && this.isFollowing && this.#lastStep - span.until > EVENTS_PER_READ;
    const from = skips ? { before: this.#lastStep + 1 } : isNewer ? { after: span.until } : { before: span.after + 1 };
    const { events, lastStep } = await client.events(this.run, { ...from, limit: EVENTS_PER_READ });
    if (span !== this.#span) return;
    this.grow(lastStep);
    const [first, last] = [events[0], events.at(-1)];
    if (!first || !last) throw new Error("Events are missing from this run. Check it with `pawl verify`.");
    if (skips) this.#restartAt(first.step - 1);

    const found = events.map(toLogRow);
    const rows = isNewer ? [...this.rows, ...found] : [...found, ...this.rows];
    if (isNewer) {
      this.rows = rows.slice(-MOST_LOG_ROWS);
      this.#span = { after: rows.at(-MOST_LOG_ROWS - 1)?.step ?? this.#span.after, until: last.step };
    } else {
      this.rows = rows.slice(0, MOST_LOG_ROWS);
      this.#span = { after: first.step - 1, until: (rows[MOST_LOG_ROWS]?.step ?? span.until + 1) - 1 };
    }
  }

  #restartAt(step: number): void {
    this.rows = [];
    this.#span = { after: step, until: step };
  }
}
