import { setImmediate as yieldToOthers } from "node:timers/promises";
import { PawlError } from "../../common/errors.js";
import { lastPosition } from "../event-queries.js";
import { queryOne, type Store } from "../store.js";
import {
  BLOCK_SIZE,
  type Block,
  type BlockQuery,
  blockOf,
  buildBlock,
  isSaved,
  loadBlocks,
  type NewBlock,
  offsetsIn,
  refusalsIn,
  saveBlock,
} from "./blocks.js";
import { readCalls, readPlaces, type StepRange, type StoredCall } from "./calls.js";
import { type CallFilter, refusalPrefix, termsWanted } from "./terms.js";

export interface CallQuery extends CallFilter {
  /** Both are inclusive. */
  readonly since?: number;
  readonly until?: number;
  /** The position of the last call of the page before. */
  readonly before?: number;
  readonly runId?: string;
  /** With `runId`: the part of the run to look in, and the direction. */
  readonly steps?: StepRange;
}

export interface RefusalCount {
  /** Null for the refusals of ledger format 1, which named no rule. */
  readonly rule: string | null;
  refused: number;
  /** The calls that it would have refused or held, had it not been only observed. */
  observed: number;
}

const BLOCKS_PER_READ = 32;
const STEPS_PER_READ = 2048;
/** How far back a writer looks for blocks to index. Older ones are left to the first search that reaches them. */
const RECENT_BLOCKS = 4;
const INDEXING_DELAY_MS = 100;

/** Finds calls across runs, and keeps the index that makes it quick. */
export class CallSearch {
  readonly #store: Store;
  /** Starts full, so that many short-lived writers keep the index up as one long-lived writer does. */
  #eventsSinceIndexing = BLOCK_SIZE;
  #timer: NodeJS.Timeout | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Newest first. It reads only as far back as the caller goes on asking. */
  async *find(query: CallQuery): AsyncGenerator<StoredCall> {
    const { since = 0, until = Number.MAX_SAFE_INTEGER, before = Infinity, runId } = query;
    const { steps = { before: Number.MAX_SAFE_INTEGER } } = query;
    const inBlocks = { wanted: termsWanted(query), since, until };
    const positions = runId ? this.#positionsInRun(inBlocks, before, runId, steps) : this.#positions(inBlocks, before);
    for await (const position of positions) {
      const [call] = await this.#store.read(() => readCalls(position, position));
      if (call && call.time >= since && call.time <= until) yield call;
    }
  }

  /** Counts from the index. Only a block that begins before `since` has its calls read. */
  async countRefusals(workflow: string, since = 0): Promise<RefusalCount[]> {
    const counts = new Map<string | null, RefusalCount>();
    const query = { wanted: [refusalPrefix(workflow)], since, until: Number.MAX_SAFE_INTEGER };
    for await (const [number, whole] of this.#blocks(query, { first: 0, last: Infinity })) {
      const block = whole.firstTime < since ? await this.#store.read(() => buildBlock(number, since)) : whole;
      for (const [[rule, kind], calls] of refusalsIn(block, workflow)) {
        const count = counts.get(rule) ?? { rule, refused: 0, observed: 0 };
        count[kind] += calls;
        counts.set(rule, count);
      }
    }
    return [...counts.values()];
  }

  /** Tells it of a commit. After each block's worth of events, it indexes the newest blocks between two calls. */
  noteEvents(count: number): void {
    this.#eventsSinceIndexing += count;
    if (this.#timer || this.#eventsSinceIndexing < BLOCK_SIZE) return;
    this.#timer = setTimeout(() => {
      this.#eventsSinceIndexing = 0;
      this.#timer = undefined;
      // Whatever goes wrong here, a search builds the same blocks and reports it.
      this.#indexRecent().catch(() => {});
    }, INDEXING_DELAY_MS).unref();
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  async *#positions(query: BlockQuery, before: number): AsyncGenerator<number> {
    for await (const [number, block] of this.#blocks(query, { first: 0, last: blockOf(before) })) {
      const positions = offsetsIn(block, query.wanted).map((offset) => number * BLOCK_SIZE + offset);
      yield* positions.filter((position) => position < before);
    }
  }

  /** Walks the run's own steps, so that it reads only the blocks that the run has events in. */
  async *#positionsInRun(query: BlockQuery, before: number, runId: string, steps: StepRange): AsyncGenerator<number> {
    let block = { number: -1, offsets: new Set<number>() };
    for (let range = steps; ; await yieldToOthers()) {
      const places = await this.#store.read(() => readPlaces(runId, range, STEPS_PER_READ));
      for (const { position } of places) {
        if (position >= before) continue;
        const number = blockOf(position);
        if (number !== block.number) block = { number, offsets: new Set(await this.#offsetsIn(number, query)) };
        if (block.offsets.has(position % BLOCK_SIZE)) yield position;
      }
      const last = places[STEPS_PER_READ - 1];
      if (!last) return;
      range = "after" in range ? { after: last.step } : { before: last.step };
    }
  }

  async #offsetsIn(number: number, query: BlockQuery): Promise<number[]> {
    for await (const [, block] of this.#blocks(query, { first: number, last: number })) {
      return offsetsIn(block, query.wanted);
    }
    return [];
  }

  /** The blocks that may hold a match, with their numbers, newest first. Those not yet indexed are built on the way. */
  async *#blocks(query: BlockQuery, within: { first: number; last: number }): AsyncGenerator<[number, Block]> {
    const store = this.#store;
    const filling = await this.#fillingBlock();
    const oldest = await store.read(() =>
      queryOne<{ first: number | null }>("SELECT min(position) AS first FROM events"),
    );
    const lowest = Math.max(blockOf(oldest?.first ?? Infinity), within.first);
    let canSave = true;
    for (let last = Math.min(filling, within.last); last >= lowest; last -= BLOCKS_PER_READ) {
      const first = Math.max(last - BLOCKS_PER_READ + 1, lowest);
      const saved = await store.read(() => loadBlocks(store.dialect, { first, last }, query));
      for (let number = last; number >= first; number--) {
        let block = saved.get(number);
        if (!block) {
          const built = await store.read(() => buildBlock(number));
          if (canSave && number < filling) canSave = await this.#save(built);
          block = built;
        }
        if (block.terms === "") continue;
        yield [number, block];
        // SQLite answers without yielding, and a daemon has calls to serve.
        await yieldToOthers();
      }
    }
  }

  async #indexRecent(): Promise<void> {
    const filling = await this.#fillingBlock();
    for (let number = Math.max(filling - RECENT_BLOCKS, 0); number < filling; number++) {
      if (await this.#store.read(() => isSaved(number))) continue;
      await this.#save(await this.#store.read(() => buildBlock(number)));
      await yieldToOthers();
    }
  }

  /** The block that the next event goes to. No event will be added to those before it. */
  async #fillingBlock(): Promise<number> {
    return blockOf((await this.#store.read(() => lastPosition(this.#store.dialect))) + 1);
  }

  /** Resolves to false when the ledger takes no writes. It can be searched all the same, only more slowly. */
  async #save(block: NewBlock): Promise<boolean> {
    try {
      if (block.calls > 0) await this.#store.write(() => saveBlock(this.#store.dialect, block), { sync: false });
      return true;
    } catch (error) {
      if (error instanceof PawlError && error.code === "ledger_unavailable") return false;
      throw error;
    }
  }
}
