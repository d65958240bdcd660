import { type JsonObject, objectOf, parseJson } from "../../common/json.js";
import type { StoredEvent } from "../ledger.js";
import { type EventRow, NO_RUN } from "../rows.js";
import { query, type Work } from "../store.js";

/** A `call` event, masked. Its `data` also names its workflow and its caller, whichever release wrote it. */
export type StoredCall = Pick<StoredEvent, "runId" | "step" | "position" | "time" | "data"> & {
  readonly runName: string | null;
};

type CallRow = Pick<EventRow, "run_id" | "step" | "position" | "time" | "actor" | "data"> & {
  name: string | null;
  workflow: string | null;
  owner: string | null;
};

/** The calls from the position `first` to `last`, oldest first. */
export function* readCalls(first: number, last: number): Work<StoredCall[]> {
  const rows = yield* query<CallRow>(
    `SELECT run_id, step, position, time, actor, data, (SELECT name FROM runs WHERE id = run_id) AS name,
      (SELECT workflow FROM runs WHERE id = run_id) AS workflow, (SELECT owner FROM runs WHERE id = run_id) AS owner
    FROM events WHERE position BETWEEN ? AND ? AND type = 'call' ORDER BY position`,
    ...[first, last],
  );
  return rows.map((row) => {
    const { run_id, step, name, position, time } = row;
    return { runId: run_id === NO_RUN ? null : run_id, runName: name, step, position, time, data: dataOf(row) };
  });
}

function dataOf({ data: text, workflow, owner, actor }: CallRow): JsonObject {
  const parsed = parseJson(text);
  // One damaged event must not keep all older calls from being found. `verify` reports it.
  const data = objectOf(parsed);
  data.workflow ??= workflow;
  // Events of ledger format 1 name no caller.
  data.caller ??= { id: data.asOperator ? actor : (owner ?? actor) };
  return data;
}

/** Where in a run to look: before a step and backwards, or after one and forwards. */
export type StepRange = { readonly before: number } | { readonly after: number };

/** The nearest `limit` of a run's events in the range, nearest first. It reads only the index of steps. */
export function* readPlaces(runId: string, range: StepRange, limit: number) {
  const [beyond, step] =
    "after" in range ? ["> ? ORDER BY step", range.after] : ["< ? ORDER BY step DESC", range.before];
  const sql = `SELECT step, position FROM events WHERE run_id = ? AND step ${beyond} LIMIT ?`;
  return yield* query<Pick<EventRow, "step" | "position">>(sql, runId, step, limit);
}
