// How long `pawl search` takes over 1,000,000 events on each store, and what its index adds to a call. A smaller count
// can be given as an argument. Every event is a call, with words of its own.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import Database from "better-sqlite3";
import { openLedger } from "../src/ledger/index.js";
import { openStore } from "../src/ledger/open.js";
import { BLOCK_SIZE, buildBlock, saveBlock } from "../src/ledger/search/blocks.js";
import { hasPostgres, sql, startPostgres } from "../test/support/postgres.js";
import { figure, median, target, timeMs } from "./support/report.js";
import { connect, guardedWorkflow, PAWL, scratch } from "./support/subjects.js";

const EVENTS = Number(process.argv[2] ?? 1_000_000);
const CALLS = 4 * BLOCK_SIZE;
const env = { PAWL_HOME: scratch };
const QUERIES = [
  { label: "no hit", words: ["zebra"], hits: 0 },
  { label: "a common word", words: ["order"], hits: 50 },
  { label: "a word of the oldest call alone", words: ["customer-1@"], hits: 1 },
  { label: "no hit, from terms that every block has", words: ["--tool", "refund", "77", "track"], hits: 0 },
];

/** A search checks no hash, so the events are inserted in bulk, after those of real calls. */
const FILL = `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${EVENTS})
  INSERT INTO events SELECT (SELECT max(position) FROM events) + n, (SELECT min(id) FROM runs), ${10 * CALLS} + n, 1,
    'call', 1735689600000 + n, 'client:bench', '${"0".repeat(64)}',
    '{"origin":"caller","job":"call-' || n || '",' || CASE n % 2
      WHEN 0 THEN '"tool":"refund","use":"shop.refund","outcome":"success"'
      ELSE '"tool":"track","use":"shop.track","outcome":"failure"' END
    || ',"arguments":{"order":' || n || ',"email":"customer-' || n || '@example.com"},"result":{"note":"The parcel left '
    || 'depot ' || (n % 977) || ' and is on its way."},"durationMs":11,"caller":{"id":"local"}}', NULL FROM numbers`;

async function measure(location: string, execute: (text: string) => unknown): Promise<void> {
  await (await openLedger(location, { env })).close();
  const server = await connect([PAWL, "serve", guardedWorkflow(), "--ledger", location, "--run", "bench"], env);
  const callsMs = [];
  for (let count = 0; count < CALLS; count++) callsMs.push(await timeMs(() => server.call("echo")));
  await server.client.close();

  // A plain read is the cheapest call, and is one event. All that it pays for search is its share of one block.
  const store = await openStore(location, { create: false, migrate: true });
  const blocksMs = [];
  for (let round = 0; round < 30; round++) {
    await execute("DELETE FROM search_blocks");
    const index = async () => {
      const block = await store.read(() => buildBlock(1));
      await store.write(() => saveBlock(store.dialect, block), { sync: false });
    };
    blocksMs.push(await timeMs(index));
  }
  await store.close();
  target("indexing, as a share of a read", (100 * median(blocksMs)) / BLOCK_SIZE / median(callsMs), "%", 5);

  await execute(FILL);
  async function search({ label, words, hits }: (typeof QUERIES)[number]): Promise<void> {
    const args = [PAWL, "search", ...words, "--json", "--ledger", location];
    const { calls } = JSON.parse((await promisify(execFile)(process.execPath, args, { env })).stdout);
    if (calls.length !== hits) throw new Error(`The search for ${label} found ${calls.length} calls.`);
  }
  for (const [index, query] of QUERIES.entries()) {
    const time = () => timeMs(() => search(query));
    if (index === 0) figure("the first search, which indexes all", await time(), "ms");
    target(query.label, median([await time(), await time(), await time()]), "ms", 1000);
  }
}

console.log(`The whole command, over ${EVENTS.toLocaleString("en")} events on SQLite`);
const file = join(scratch, "search.db");
await measure(file, (text) => new Database(file).exec(text).close());

console.log(hasPostgres ? "On PostgreSQL" : "PostgreSQL is skipped.");
if (hasPostgres) {
  const postgres = await startPostgres();
  try {
    const url = await postgres.createDatabase();
    await measure(url, (text) => sql(url, text));
  } finally {
    await postgres.remove();
  }
}
