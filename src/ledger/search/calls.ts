import { isJsonObject, type JsonObject, parseJson } from "../../common/json.js";
import type { StoredEvent } from "../ledger.js";
import { type EventRow, NO_RUN } from "../rows.js";
import { query, type Work } from "../store.js";

/** A `call` event, masked. Its `data` also names its workflow and its caller, whichever release wrote it. */
export type StoredCall = Pick<StoredEvent, "runId" | "step" | "position" | "time" | "data">;

type CallRow = Pick<EventRow, "run_id" | "step" | "position" | "time" | "actor" | "data"> & {
  workflow: string | null;
  owner: string | null;
};

/** The calls from the position `first` to `last`, oldest first. */
export function* readCalls(first: number, last: number): Work<StoredCall[]> {
  const rows = yield* query<CallRow>(
    `SELECT run_id, step, position, time, actor, data,
      (SELECT workflow FROM runs WHERE id = run_id) AS workflow, (SELECT owner FROM runs WHERE id = run_id) AS owner
    FROM events WHERE position BETWEEN ? AND ? AND type = 'call' ORDER BY position`,
    ...[first, last],
  );
  return rows.map((row) => {
    const { run_id, step, position, time } = row;
    return { runId: run_id === NO_RUN ? null : run_id, step, position, time, data: dataOf(row) };
  });
}

function dataOf({ data: text, workflow, owner, actor }: CallRow): JsonObject {
  const parsed = parseJson(text);
  // One damaged event must not keep all older calls from being found. `verify` reports it.
  const data = isJsonObject(parsed) ? parsed : {};
  data.workflow ??= workflow;
  // Events of ledger format 1 name no caller.
  data.caller ??= { id: data.asOperator ? actor : (owner ?? actor) };
  return data;
}
