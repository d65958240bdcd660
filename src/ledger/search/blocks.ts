import { type Dialect, lock, query, queryOne, type Work } from "../store.js";
import { readCalls } from "./calls.js";
import { matches, type Refusal, refusalPrefix, termsOf } from "./terms.js";

// The search index has one row for each block of positions. It lists the distinct terms of the block's calls, and for
// each term the calls that have it. A row is written once its block is full, and so never by a call's commit.

/** Stored rows depend on it. To change it, or what `termsOf` returns, empty `search_blocks` in a migration. */
export const BLOCK_SIZE = 512;
/** An event may hold half a megabyte, so a block is read in parts. */
const POSITIONS_PER_READ = 128;
/** A gap between two offsets is stored as the character this much higher, which is never a line break. */
const GAP_BASE = 32;
/** Each number of terms is a statement that stays prepared. `offsetsIn` checks them all. */
const MOST_TERMS_IN_SQL = 12;
const INDEX_LOCK = "search index";

export interface Block {
  /** One on each line. */
  readonly terms: string;
  /** For the term on the same line, the offsets of its calls in the block, each as the gap from the one before. */
  readonly postings: string;
  readonly firstTime: number;
}

export interface NewBlock extends Block {
  readonly number: number;
  readonly calls: number;
  readonly lastTime: number;
}

export interface BlockQuery {
  readonly wanted: readonly string[];
  readonly since: number;
  readonly until: number;
}

export function blockOf(position: number): number {
  return Math.floor(position / BLOCK_SIZE);
}

/** With `since`, it leaves out the earlier calls, and must not be saved. */
export function* buildBlock(number: number, since = -Infinity): Work<NewBlock> {
  const start = number * BLOCK_SIZE;
  const byTerm = new Map<string, { last: number; gaps: number[] }>();
  const times: number[] = [];
  for (let first = start; first < start + BLOCK_SIZE; first += POSITIONS_PER_READ) {
    for (const { position, time, data } of yield* readCalls(first, first + POSITIONS_PER_READ - 1)) {
      if (time < since) continue;
      const offset = position - start;
      times.push(time);
      for (const term of termsOf(data)) {
        const posting = byTerm.get(term);
        if (!posting) byTerm.set(term, { last: offset, gaps: [GAP_BASE + offset] });
        else if (posting.last !== offset) {
          posting.gaps.push(GAP_BASE + offset - posting.last);
          posting.last = offset;
        }
      }
    }
  }
  return {
    number,
    calls: times.length,
    firstTime: Math.min(...times),
    lastTime: Math.max(...times),
    terms: [...byTerm.keys()].join("\n"),
    postings: Array.from(byTerm.values(), ({ gaps }) => String.fromCharCode(...gaps)).join("\n"),
  };
}

/** Stores nothing if a run was pruned since the block was built, since its words would then outlive it. */
export function* saveBlock(dialect: Dialect, block: NewBlock): Work<void> {
  const { number, calls, firstTime, lastTime, terms, postings } = block;
  yield* lock(dialect, INDEX_LOCK);
  const count = "SELECT count(*) AS calls FROM events WHERE position >= ? AND position < ? AND type = 'call'";
  if ((yield* queryOne(count, number * BLOCK_SIZE, (number + 1) * BLOCK_SIZE))?.calls !== calls) return;
  const insert = "INSERT INTO search_blocks VALUES (?, ?, ?, ?, ?) ON CONFLICT (number) DO NOTHING";
  yield* query(insert, number, firstTime, lastTime, terms, postings);
}

/** Deletes the blocks that hold a run's calls. The next search builds them again from what is left. */
export function* dropBlocksOf(dialect: Dialect, runId: string): Work<void> {
  yield* lock(dialect, INDEX_LOCK);
  const numbers = `SELECT position / ${BLOCK_SIZE} FROM events WHERE run_id = ? AND type = 'call'`;
  yield* query(`DELETE FROM search_blocks WHERE number IN (${numbers})`, runId);
}

export function* isSaved(number: number): Work<boolean> {
  return (yield* queryOne("SELECT number FROM search_blocks WHERE number = ?", number)) !== undefined;
}

/** The stored blocks from `first` to `last`, by number. One that can hold no match comes back empty. */
export function* loadBlocks(
  dialect: Dialect,
  { first, last }: { first: number; last: number },
  { wanted, since, until }: BlockQuery,
): Work<Map<number, Block>> {
  const checked = wanted.slice(0, MOST_TERMS_IN_SQL);
  const hasAll = checked.map(() => `AND ${dialect.indexOf}(hit.terms, ?) > 0`).join(" ");
  const rows = yield* query<Block & { number: number }>(
    `SELECT saved.number, coalesce(hit.terms, '') AS terms, coalesce(hit.postings, '') AS postings,
      saved.first_time AS "firstTime"
    FROM search_blocks saved LEFT JOIN search_blocks hit ON hit.number = saved.number
      AND hit.number BETWEEN ? AND ? AND hit.last_time >= ? AND hit.first_time <= ? ${hasAll}
    WHERE saved.number BETWEEN ? AND ?`,
    ...[first, last, since, until, ...checked, first, last],
  );
  return new Map(rows.map((row) => [row.number, row]));
}

/** The offsets of the block's calls that match every wanted term, highest first. */
export function offsetsIn(block: Block, wanted: readonly string[]): number[] {
  let found: Set<number> | undefined;
  // Every term holds the empty text, and every call has a term.
  for (const term of wanted.length > 0 ? wanted : [""]) {
    const narrowed = new Set<number>();
    for (const [held, gaps] of termsHolding(block, term)) {
      if (!matches(held, term)) continue;
      for (let index = 0, offset = 0; index < gaps.length; index++) {
        offset += gaps.charCodeAt(index) - GAP_BASE;
        if (found?.has(offset) ?? true) narrowed.add(offset);
      }
    }
    if (narrowed.size === 0) return [];
    found = narrowed;
  }
  return [...(found ?? [])].sort((a, b) => b - a);
}

/** How many of the block's calls each rule of a workflow has refused, or would have. */
export function* refusalsIn(block: Block, workflow: string): Generator<[Refusal, number]> {
  const prefix = refusalPrefix(workflow);
  for (const [term, gaps] of termsHolding(block, prefix)) yield [JSON.parse(term.slice(prefix.length)), gaps.length];
}

/** Each term that holds a text, with its postings. It walks both in place, since splitting them takes most of a search. */
function* termsHolding({ terms, postings }: Block, wanted: string): Generator<[term: string, gaps: string]> {
  let [termStart, postingStart] = [0, 0];
  for (let hit = terms.indexOf(wanted); hit >= 0 && termStart < terms.length; ) {
    const [termEnd, postingEnd] = [endOfLine(terms, termStart), endOfLine(postings, postingStart)];
    if (hit < termEnd) {
      yield [terms.slice(termStart, termEnd), postings.slice(postingStart, postingEnd)];
      hit = terms.indexOf(wanted, termEnd + 1);
    }
    termStart = termEnd + 1;
    postingStart = postingEnd + 1;
  }
}

function endOfLine(text: string, start: number): number {
  const end = text.indexOf("\n", start);
  return end < 0 ? text.length : end;
}
