import { setImmediate as yieldToOthers } from "node:timers/promises";
import { dropBlocksOf } from "./search/blocks.js";
import { type Dialect, query, queryOne, type Store, type Work } from "./store.js";

/** Few enough that other writers never wait long. */
const RUNS_PER_TRANSACTION = 50;
const PRUNABLE = `finished = 1 AND EXISTS (
  SELECT 1 FROM heads WHERE run_id = id AND updated_at < ? AND lease_holder IS NULL AND open_writes IS NULL)`;

export async function prune(store: Store, finishedBefore: number): Promise<number> {
  const sql = `SELECT number, id FROM runs WHERE number > ? AND ${PRUNABLE} ORDER BY number LIMIT ${RUNS_PER_TRANSACTION}`;
  let pruned = 0;
  for (let after = 0; ; await yieldToOthers()) {
    const page = await store.read(() => query<{ number: number; id: string }>(sql, after, finishedBefore));
    const last = page.at(-1);
    if (!last) return pruned;
    const ids = page.map(({ id }) => id);
    pruned += await store.write(() => deleteRuns(store.dialect, ids, finishedBefore), {
      sync: false,
      announce: () => "",
    });
    after = last.number;
  }
}

function* deleteRuns(dialect: Dialect, ids: readonly string[], finishedBefore: number): Work<number> {
  // A position is never given out twice, even when the newest events go: a reader of the feed may be holding it.
  yield* query(
    "UPDATE ledger SET position_floor = (SELECT max(position) FROM events) WHERE position_floor < (SELECT max(position) FROM events)",
  );
  let deleted = 0;
  for (const id of ids) {
    // The head is locked first, as in a commit, and the run is judged again in case one has just revived it.
    yield* query(`SELECT step FROM heads WHERE run_id = ? ${dialect.lockHeads}`, id);
    if (!(yield* queryOne(`DELETE FROM runs WHERE id = ? AND ${PRUNABLE} RETURNING id`, id, finishedBefore))) continue;
    yield* dropBlocksOf(dialect, id);
    for (const table of ["heads", "patches", "events", "versions"])
      yield* query(`DELETE FROM ${table} WHERE run_id = ?`, id);
    yield* releaseWorkflows(id);
    deleted++;
  }
  return deleted;
}

/** Only versions that a pruned run used can go: one with no run yet may have been saved for a run about to start. */
function* releaseWorkflows(runId: string): Work<void> {
  const used = yield* query<{ digest: string }>("DELETE FROM workflow_uses WHERE run_id = ? RETURNING digest", runId);
  for (const { digest } of used) {
    const sql = "DELETE FROM workflows WHERE digest = ? AND NOT EXISTS (SELECT 1 FROM workflow_uses WHERE digest = ?)";
    yield* query(sql, digest, digest);
  }
}
