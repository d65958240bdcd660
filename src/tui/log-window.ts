import { stripVTControlCharacters } from "node:util";
import type { LogEvent, OperatorClient } from "../operator/client.js";
import { eventDetails } from "../terminal/event-line.js";
import { clamp, excerpt } from "./text.js";

/** An event's line. The event itself may be megabytes, so it is not kept. */
interface LogRow {
  readonly step: number;
  readonly time: string;
  readonly type: string;
  readonly outcome: string | undefined;
  readonly details: string;
}

const EVENTS_PER_READ = 100;
/** How many rows are kept ready on each side of the cursor. */
const MARGIN = 100;
const MOST_ROWS = 500;

/** The part of one run's log that is near the cursor. A filter searches the whole log, a page at a time. */
export class LogWindow {
  readonly run: string;
  readonly filter: string;
  rows: LogRow[] = [];
  /** The steps that have been read are those after `after`, up to and including `until`. */
  #span = { after: 0, until: 0 };
  #lastStep: number;
  /** A step, or nothing while the window follows the end. */
  #cursor: number | undefined;

  constructor(run: string, lastStep: number, filter = "") {
    this.run = run;
    this.filter = filter;
    this.#lastStep = lastStep;
    this.#restartAt(lastStep);
  }

  get isFollowing(): boolean {
    return this.#cursor === undefined;
  }

  get lastStep(): number {
    return this.#lastStep;
  }

  /** The place of the cursor in `rows`. */
  get index(): number {
    const found = this.rows.findIndex(({ step }) => step >= (this.#cursor ?? Infinity));
    return found < 0 ? this.rows.length - 1 : found;
  }

  /** The step that reading has reached, while more is needed. */
  get readingAt(): number | undefined {
    if (this.#needsNewer) return this.#span.until;
    return this.#span.after > 0 && this.index < MARGIN ? this.#span.after : undefined;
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
    } else this.#cursor = this.rows[clamp(index, 0, this.rows.length - 1)]?.step;
  }

  /** Reads one page on the side that is short of rows. */
  async read(client: OperatorClient): Promise<void> {
    const span = this.#span;
    const isNewer = this.#needsNewer;
    const skips = isNewer && this.isFollowing && !this.filter && this.#lastStep - span.until > EVENTS_PER_READ;
    const from = skips ? { before: this.#lastStep + 1 } : isNewer ? { after: span.until } : { before: span.after + 1 };
    const { events, lastStep } = await client.events(this.run, { ...from, limit: EVENTS_PER_READ });
    if (span !== this.#span) return;
    this.grow(lastStep);
    const [first, last] = [events[0], events.at(-1)];
    if (!first || !last) throw new Error("Events are missing from this run. Check it with `pawl verify`.");
    if (skips) this.#restartAt(first.step - 1);

    // A slice of a string keeps all of it alive, and a clone does not.
    const found = structuredClone(events.map(rowOf).filter((row) => matches(row, this.filter)));
    const rows = isNewer ? [...this.rows, ...found] : [...found, ...this.rows];
    if (isNewer) {
      this.rows = rows.slice(-MOST_ROWS);
      this.#span = { after: rows.at(-MOST_ROWS - 1)?.step ?? this.#span.after, until: last.step };
    } else {
      this.rows = rows.slice(0, MOST_ROWS);
      this.#span = { after: first.step - 1, until: (rows[MOST_ROWS]?.step ?? span.until + 1) - 1 };
    }
  }

  #restartAt(step: number): void {
    this.rows = [];
    this.#span = { after: step, until: step };
  }
}

function rowOf(event: LogEvent): LogRow {
  const { step, time, type } = event;
  const outcome = "outcome" in event ? event.outcome : undefined;
  return { step, time, type: excerpt(type), outcome, details: eventDetails(event) };
}

function matches({ type, details }: LogRow, filter: string): boolean {
  if (!filter) return true;
  const line = `${type} ${stripVTControlCharacters(details)}`.toLowerCase();
  return filter
    .toLowerCase()
    .split(" ")
    .every((word) => line.includes(word));
}
