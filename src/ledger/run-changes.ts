import { setImmediate as yieldToOthers } from "node:timers/promises";
import { query, type Store, type Work } from "./store.js";

const POSITIONS_PER_READ = 5000;

export interface RunCount {
  readonly workflow: string;
  readonly status: string;
  readonly count: number;
}

/** The index `runs_by_workflow_status` holds all that this reads. */
export function countRuns(): Work<RunCount[]> {
  return query<RunCount>("SELECT workflow, status, count(*) AS count FROM runs GROUP BY workflow, status");
}

export async function changedRuns(store: Store, workflow: string, after: number, until: number): Promise<Set<string>> {
  const sql = `SELECT run_id FROM (SELECT DISTINCT run_id FROM events WHERE position > ? AND position <= ?) AS changed
    WHERE (SELECT workflow_name FROM heads WHERE heads.run_id = changed.run_id) = ?`;
  const ids = new Set<string>();
  for (let from = after; from < until; from += POSITIONS_PER_READ) {
    const to = Math.min(from + POSITIONS_PER_READ, until);
    for (const { run_id } of await store.read(() => query<{ run_id: string }>(sql, from, to, workflow)))
      ids.add(run_id);
    await yieldToOthers();
  }
  return ids;
}
