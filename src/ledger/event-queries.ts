import type { Keyring } from "./keyring.js";
import type { EventQuery, StoredEvent } from "./ledger.js";
import { describeRun, type EventRow, parseStored, placeOf, tampered, toEvent } from "./rows.js";
import { type Dialect, placeholders, query, queryOne, type Work } from "./store.js";
import { hasVersions, readVersioned } from "./versions.js";

const DEFAULT_EVENTS_READ = 1000;
const PAST_LAST_STEP = 2 ** 31 - 1;

export function* eventsAfter(keyring: Keyring, runId: string, step: number, options: EventQuery): Work<StoredEvent[]> {
  const { limit = DEFAULT_EVENTS_READ, types, verbatim, before = PAST_LAST_STEP, newestFirst } = options;
  if (types?.length === 0) return [];
  const ofTypes = types ? `AND type IN (${placeholders(types.length)})` : "";
  const rows = yield* query<EventRow>(
    `SELECT * FROM events WHERE run_id = ? AND step > ? AND step < ? ${ofTypes}
     ORDER BY step ${newestFirst ? "DESC" : "ASC"} LIMIT ?`,
    ...[runId, step, before, ...(types ?? []), limit],
  );
  return yield* toEvents(rows, verbatim ? keyring : undefined);
}

export function* feedAfter(dialect: Dialect, position: number, limit: number): Work<StoredEvent[]> {
  const settled = yield* lastPosition(dialect);
  const sql = "SELECT * FROM events WHERE position > ? AND position <= ? ORDER BY position LIMIT ?";
  return yield* toEvents(yield* query<EventRow>(sql, position, settled, limit));
}

export function* lastPosition(dialect: Dialect): Work<number> {
  return (yield* queryOne<{ position: number }>(dialect.settledPosition))?.position ?? 0;
}

/** Verbatim with a keyring, and else masked. */
function* toEvents(rows: readonly EventRow[], keyring?: Keyring): Work<StoredEvent[]> {
  const events: StoredEvent[] = [];
  for (const row of rows) {
    const { run_id, step, sealed } = row;
    const key = sealed ? keyring?.require() : undefined;
    const data = hasVersions(row)
      ? yield* readVersioned(row, key)
      : parseStored(key && sealed ? key.unseal(sealed, placeOf.event(run_id, step)) : row.data, describeRun(run_id));
    if (data) events.push(toEvent(row, data));
    // Versions are also missing when the run has been pruned since its events were read.
    else if (yield* queryOne("SELECT step FROM heads WHERE run_id = ?", run_id)) throw tampered(describeRun(run_id));
  }
  return events;
}
