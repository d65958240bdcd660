import { isJsonObject, type JsonObject, parseJson } from "../../common/json.js";
import type { StoredEvent } from "../ledger.js";
import { type EventRow, NO_RUN, type OriginRow } from "../rows.js";
import { query, type Work } from "../store.js";

/** A `call` event, masked. Its `data` also names its workflow and its caller, whichever release wrote it. */
export type StoredCall = Pick<StoredEvent, "runId" | "step" | "position" | "time" | "data">;

type CallRow = Pick<EventRow, "run_id" | "step" | "position" | "time" | "actor" | "data">;
type RunRow = Pick<OriginRow, "id" | "workflow" | "owner">;

const CALLS = "FROM events WHERE position BETWEEN ? AND ? AND type = 'call'";

/** The calls from the position `first` to `last`, oldest first. */
export function* readCalls(first: number, last: number): Work<StoredCall[]> {
  const columns = "run_id, step, position, time, actor, data";
  const rows = yield* query<CallRow>(`SELECT ${columns} ${CALLS} ORDER BY position`, first, last);
  if (rows.length === 0) return [];
  // Each run is looked up once. With a join, PostgreSQL may keep a plan that walks all runs.
  const ofRun = (column: string) => `(SELECT ${column} FROM runs WHERE id = run_id) AS ${column}`;
  const runs = yield* query<RunRow>(
    `SELECT run_id AS id, ${ofRun("workflow")}, ${ofRun("owner")} FROM (SELECT run_id ${CALLS} GROUP BY run_id) AS ids`,
    ...[first, last],
  );
  const byId = new Map(runs.map((run) => [run.id, run]));
  return rows.map((row) => {
    const { run_id, step, position, time } = row;
    return { runId: run_id === NO_RUN ? null : run_id, step, position, time, data: dataOf(row, byId.get(run_id)) };
  });
}

function dataOf({ data: text, actor }: CallRow, run: RunRow | undefined): JsonObject {
  const parsed = parseJson(text);
  // One damaged event must not keep all older calls from being found. `verify` reports it.
  const data = isJsonObject(parsed) ? parsed : {};
  data.workflow ??= run?.workflow ?? null;
  // Events of ledger format 1 name no caller.
  data.caller ??= { id: data.asOperator ? actor : (run?.owner ?? actor) };
  return data;
}
