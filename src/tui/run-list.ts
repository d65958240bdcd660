import type { OperatorClient, RunSummary } from "../operator/client.js";
import { clamp } from "./text.js";

const RUNS_PER_PAGE = 50;

/** One page of the ledger's runs, newest first. Moving past either end turns the page. */
export class RunList {
  /** A part of a name, or the start of an id. Empty for all runs. */
  readonly search: string;
  /** Nothing until it has been read. */
  page: RunSummary[] | undefined;
  hasOlder = false;
  /** The last run of each page before this one. */
  #before: readonly string[] = [];
  #turn: { readonly before: readonly string[]; readonly landOn: 0 | -1 } | undefined;

  constructor(search = "") {
    this.search = search;
  }

  /** How many runs the pages before this one hold. */
  get skipped(): number {
    return this.#before.length * RUNS_PER_PAGE;
  }

  /** The run to select, or nothing if that takes a `read` first. */
  move(from: string | undefined, by: number): string | undefined {
    const page = this.page ?? [];
    const index = page.findIndex(({ id }) => id === from);
    if (this.#before.length && by === -Infinity) this.#turn = { before: [], landOn: 0 };
    else if (this.#before.length && by < 0 && index === 0)
      this.#turn = { before: this.#before.slice(0, -1), landOn: -1 };
    else if (from && this.hasOlder && by > 0 && index === page.length - 1) {
      this.#turn = { before: [...this.#before, from], landOn: 0 };
    } else return page[clamp(index + by, 0, page.length - 1)]?.id;
    return undefined;
  }

  /** Resolves to the run to select, if the page was turned. */
  async read(client: OperatorClient): Promise<string | undefined> {
    const turn = this.#turn;
    const before = turn?.before ?? this.#before;
    const runs = await client.runs({
      search: this.search || undefined,
      before: before.at(-1),
      limit: RUNS_PER_PAGE + 1,
    });
    if (turn === this.#turn) this.#turn = undefined;
    // All of an older page may have been pruned.
    if (!runs.length && before.length) this.#turn = { before: [], landOn: 0 };
    this.#before = before;
    this.page = runs.slice(0, RUNS_PER_PAGE);
    this.hasOlder = runs.length > RUNS_PER_PAGE;
    return turn && this.page.at(turn.landOn)?.id;
  }
}
