import { PATCHES, readBody } from "./bodies.js";
import { isSigned, matchesHead } from "./chain.js";
import type { Keyring } from "./keyring.js";
import type {
  ActiveRunsQuery,
  Head,
  Ledger,
  OpenWrite,
  RunFilter,
  SharingQuery,
  StartWindow,
  StoredRun,
} from "./ledger.js";
import {
  describeRun,
  type HeadRow,
  type LeaseRow,
  type ProgressRow,
  type RunRow,
  tampered,
  toHead,
  toLease,
  toRun,
} from "./rows.js";
import { type Dialect, type Lookup, query, queryOne, type Store, type Value, type Work } from "./store.js";

const DEFAULT_RUNS_LISTED = 100;
const LAST_CHARACTER = "\u{10ffff}";
const PROGRESS = "revision, step, lease_holder, lease_expires_at";
/** Word for word the condition of the index `heads_busy`, or the index would not be used. */
const IS_BUSY = "(lease_holder IS NOT NULL OR open_writes IS NOT NULL)";
const SELECT_RUNS = `SELECT *, ${PATCHES} FROM runs JOIN heads ON run_id = id`;
const SELECT_BY_CALLER =
  "SELECT number FROM runs WHERE coalesce(caller_id, owner) = ? UNION ALL SELECT number FROM runs WHERE caller_name = ?";
const HEAD: Lookup = { select: `SELECT run_id, ${PROGRESS} FROM heads`, column: "run_id" };
const RUN: Lookup = { select: SELECT_RUNS, column: "id" };

export async function readHead(store: Store, runId: string): Promise<Head | undefined> {
  const row = await store.find<ProgressRow>(HEAD, runId);
  return row && toHead(row);
}

export async function loadRun(store: Store, keyring: Keyring, runId: string): Promise<StoredRun | undefined> {
  const row = await store.find<RunRow & HeadRow>(RUN, runId);
  if (!row) return undefined;
  const key = keyring.find();
  // An edited run must not be acted on, and its next revision would be signed as if nothing had happened.
  if (key && !(isSigned(key, row) && matchesHead(row, row))) throw tampered(describeRun(runId));
  return toRun(row, readBody(row, keyring));
}

export function* listRuns(dialect: Dialect, filter: RunFilter): Work<StoredRun[]> {
  const conditions = ["TRUE"];
  const parameters: Value[] = [];
  const where = (condition: string, ...values: Value[]) => {
    conditions.push(condition);
    parameters.push(...values);
  };
  if (filter.idPrefix) where("id >= ? AND id < ?", filter.idPrefix, filter.idPrefix + LAST_CHARACTER);
  if (filter.name !== undefined) where("name = ?", filter.name);
  if (filter.search !== undefined) {
    const [isInName, pattern] = dialect.contains("name", filter.search);
    const start = filter.search.toLowerCase();
    // Each half reads an index alone, and so no run's body.
    const named = `SELECT number FROM runs ${dialect.indexedBy("runs_by_name")} WHERE name IS NOT NULL AND ${isInName}`;
    const byId = "SELECT number FROM runs WHERE id >= ? AND id < ?";
    where(`number IN (${named} UNION ALL ${byId})`, pattern, start, start + LAST_CHARACTER);
  }
  if (filter.caller !== undefined) where(`number IN (${SELECT_BY_CALLER})`, filter.caller, filter.caller);
  if (filter.workflow !== undefined) where("workflow = ?", filter.workflow);
  if (filter.status !== undefined) where("status = ?", filter.status);
  if (filter.needsPerson !== undefined) where(`needs_person = ${Number(filter.needsPerson)}`);
  if (filter.before !== undefined) where("number < (SELECT number FROM runs WHERE id = ?)", filter.before);
  if (filter.after !== undefined) where("number > (SELECT number FROM runs WHERE id = ?)", filter.after);
  const index = narrowestIndex(filter);
  const rows = yield* query<RunRow & HeadRow>(
    `${SELECT_RUNS} WHERE number IN (
       SELECT number FROM runs ${index ? dialect.indexedBy(index) : ""}
       WHERE ${conditions.join(" AND ")} ORDER BY number ${filter.after === undefined ? "DESC" : "ASC"} LIMIT ?
     ) ORDER BY number DESC`,
    ...parameters,
    filter.limit ?? DEFAULT_RUNS_LISTED,
  );
  return rows.map((row) => toRun(row, readBody(row)));
}

/** SQLite keeps no statistics here, so it would as soon walk a whole workflow as the few runs of one name. */
function narrowestIndex({ idPrefix, name, workflow, status, needsPerson }: RunFilter): string | undefined {
  if (idPrefix) return "runs_by_id";
  if (name !== undefined) return workflow === undefined ? "runs_by_name" : "runs_by_workflow_name";
  if (needsPerson) return "runs_needing_person";
  if (status !== undefined) return workflow === undefined ? "runs_by_status" : "runs_by_workflow_status";
  return workflow === undefined ? undefined : "runs_by_workflow";
}

/** It jumps through the index from each name to the next, so the number of runs does not matter. */
export function* workflowsWithRuns(): Work<string[]> {
  const rows = yield* query<{ name: string }>(
    `WITH RECURSIVE names (name) AS (
       SELECT min(workflow) FROM runs
       UNION ALL SELECT (SELECT min(workflow) FROM runs WHERE workflow > names.name) FROM names WHERE name IS NOT NULL
     ) SELECT name FROM names WHERE name IS NOT NULL`,
  );
  return rows.map(({ name }) => name);
}

/** A plain read adds an event and leaves the run's own rows' times as they are, so the last event is asked. */
export function* activeRuns(dialect: Dialect, { workflow, since, after, limit }: ActiveRunsQuery) {
  return yield* query<{ id: string; number: number; step: number }>(
    `SELECT id, number, heads.step FROM runs ${dialect.indexedBy("runs_by_workflow")} CROSS JOIN heads CROSS JOIN events
     WHERE workflow = ? AND number > ? AND heads.run_id = id AND events.run_id = id AND events.step = heads.step
       AND events.time >= ? ORDER BY number LIMIT ?`,
    ...[workflow, after, since, limit],
  );
}

export function* countRunsByStatus(): Work<Record<string, number>> {
  const rows = yield* query<{ status: string; count: number }>(
    "SELECT status, count(*) AS count FROM runs GROUP BY status",
  );
  return Object.fromEntries(rows.map(({ status, count }) => [status, count]));
}

export function* countStarts({ workflow, owner, since }: StartWindow): Work<number> {
  const sql = "SELECT count(*) AS count FROM runs WHERE workflow = ? AND owner = ? AND created_at >= ?";
  return (yield* queryOne<{ count: number }>(sql, workflow, owner, since))?.count ?? 0;
}

export function* dueRuns(dialect: Dialect, { now, workflow, limit }: Parameters<Ledger["dueRuns"]>[0]) {
  type DueRow = ProgressRow & { run_id: string };
  const [scope, scopeValues] = workflow === undefined ? ["", []] : ["AND workflow_name = ?", [workflow]];
  const waking = yield* query<DueRow>(
    `SELECT run_id, ${PROGRESS} FROM heads WHERE wake_at <= ? ${scope} ORDER BY wake_at LIMIT ?`,
    ...[now, ...scopeValues, limit],
  );
  const leased = yield* query<DueRow>(
    `SELECT run_id, ${PROGRESS} FROM heads ${dialect.indexedBy("heads_busy")}
     WHERE ${IS_BUSY} AND lease_holder IS NOT NULL AND (wake_at IS NULL OR wake_at > ?) ${scope}
     ORDER BY lease_expires_at LIMIT ?`,
    ...[now, ...scopeValues, limit - waking.length],
  );
  return [...waking, ...leased].map((row) => ({ id: row.run_id, ...toHead(row) }));
}

export function* openWrites(dialect: Dialect, workflow: string) {
  const rows = yield* query<LeaseRow & { run_id: string; open_writes: string }>(
    `SELECT run_id, open_writes, lease_holder, lease_expires_at FROM heads ${dialect.indexedBy("heads_busy")}
     WHERE ${IS_BUSY} AND workflow_name = ? AND open_writes IS NOT NULL`,
    workflow,
  );
  return rows.flatMap((row) =>
    (JSON.parse(row.open_writes) as OpenWrite[]).map((write) => ({ ...write, runId: row.run_id, lease: toLease(row) })),
  );
}

export function* runsSharing({ workflow, owner, name, fingerprint, now }: SharingQuery): Work<string[]> {
  // Every write asks this. SQLite would compile it anew each time if a bare parameter followed LIKE.
  const rows = yield* query<{ id: string; name: string | null; number: number }>(
    `SELECT id, name, number FROM heads CROSS JOIN runs
     WHERE workflow_name = ? AND shared_until > ? AND shared_writes LIKE '%' || ? || '%' AND id = run_id AND owner = ?`,
    ...[workflow, now, `"${fingerprint}"`, owner],
  );
  return rows
    .filter((row) => row.name === (name ?? null))
    .sort((a, b) => a.number - b.number)
    .map(({ id }) => id);
}
