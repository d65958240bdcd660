import { type CallQuery, type OperatorClient, OUTCOMES } from "../operator/client.js";
import { indexOfStep, type LogRow, MOST_LOG_ROWS, toLogRow } from "./log-row.js";
import { clamp } from "./text.js";

const CALLS_PER_READ = 50;

/** The newest calls of one run that match a query, oldest first. The ledger's index finds them. */
export class LogSearch {
  readonly run: string;
  readonly query: string;
  rows: LogRow[] = [];
  #lastStep: number;
  /** The run's last step when its newest calls were last searched. */
  #searchedUntil = 0;
  /** Where the search goes on to older calls, if there are any. */
  #next: number | undefined;
  /** A step, or nothing while the newest match is followed. */
  #cursor: number | undefined;

  constructor(run: string, lastStep: number, query: string) {
    this.run = run;
    this.query = query;
    this.#lastStep = lastStep;
  }

  get isFollowing(): boolean {
    return this.#cursor === undefined;
  }

  get lastStep(): number {
    return this.#lastStep;
  }

  get index(): number {
    return indexOfStep(this.rows, this.#cursor);
  }

  get hasAnswer(): boolean {
    return this.#searchedUntil > 0;
  }

  get hasOlder(): boolean {
    return this.#next !== undefined;
  }

  get needsRead(): boolean {
    const isNearTop = this.index < CALLS_PER_READ;
    return this.#needsNewer || (this.hasOlder && isNearTop && this.rows.length < MOST_LOG_ROWS);
  }

  /** New matches wait while someone reads older ones, which they would push out. */
  get #needsNewer(): boolean {
    return this.isFollowing && this.#searchedUntil < this.#lastStep;
  }

  grow(lastStep: number): void {
    this.#lastStep = Math.max(lastStep, this.#lastStep);
  }

  /** By a number of rows, which may be infinite. Past the last row, it follows again. */
  move(by: number): void {
    if (!this.rows.length) return;
    const index = this.index + by;
    this.#cursor = by === -Infinity ? 1 : this.rows[clamp(index, 0, this.rows.length)]?.step;
  }

  async read(client: OperatorClient): Promise<void> {
    const [isNewer, lastStep] = [this.#needsNewer, this.#lastStep];
    const page = { run: this.run, before: isNewer ? undefined : this.#next, limit: CALLS_PER_READ };
    const { calls, next } = await client.search({ ...parseQuery(this.query), ...page });
    const known = new Map(this.rows.map((row) => [row.step, row]));
    const found: LogRow[] = [];
    // A found call lacks its result, and whether it is an undo, so its event is read.
    for (const { step } of calls.toReversed()) {
      const row = known.get(step);
      if (row) found.push(row);
      else found.push(...(await client.events(this.run, { after: step - 1, limit: 1 })).events.map(toLogRow));
    }
    this.rows = isNewer ? found : [...found, ...this.rows];
    this.#next = next;
    if (isNewer) this.#searchedUntil = lastStep;
  }
}

/** An outcome, `tool:NAME`, `rule:NAME` and `caller:NAME` are filters. The other words are text to find. */
function parseQuery(query: string): CallQuery {
  const filters: Record<string, string> = {};
  const words: string[] = [];
  for (const word of query.split(/\s+/)) {
    const [, name, value] = /^(tool|rule|caller):(.+)/.exec(word) ?? [];
    const outcome = OUTCOMES.find((each) => each === word.toLowerCase());
    if (name && value) filters[name] = value;
    else if (outcome) filters.outcome = outcome;
    else words.push(word);
  }
  return { ...filters, text: words.join(" ") || undefined };
}
