import { type Append, toStored, type Value } from "../store.js";
import type { Client } from "./client.js";
import { CHANNEL } from "./listen.js";

type Announced = Append & { readonly notification: string };

const COLUMNS: readonly [name: string, type: string, read: (append: Announced) => Value][] = [
  ["run_id", "text", ({ head }) => head.run_id],
  ["old_signature", "text", ({ before }) => before.signature],
  ["lease_expires_at", "float8", ({ before }) => before.lease_expires_at],
  ["step", "bigint", ({ head }) => head.step],
  ["hash", "text", ({ head }) => head.hash],
  ["secrets", "text", ({ head }) => head.secrets],
  ["signature", "text", ({ head }) => head.signature],
  ["version", "integer", ({ event }) => event.version],
  ["type", "text", ({ event }) => event.type],
  ["time", "float8", ({ event }) => event.time],
  ["actor", "text", ({ event }) => event.actor],
  ["data", "text", ({ event }) => event.data],
  ["sealed", "text", ({ event }) => event.sealed],
  ["notification", "text", ({ notification }) => notification],
];

// A head that another transaction holds is skipped, so that one run can neither hold up the others nor deadlock with them.
const APPEND_ALL = `
  WITH moved AS (
    UPDATE heads SET step = given.step, hash = given.hash, secrets = given.secrets, signature = given.signature
    FROM unnest(${COLUMNS.map(([, type], index) => `$${index + 1}::${type}[]`)})
      WITH ORDINALITY AS given(${COLUMNS.map(([name]) => name)}, number)
    WHERE heads.run_id = ANY(ARRAY(SELECT run_id FROM heads WHERE run_id = ANY($1) FOR UPDATE SKIP LOCKED))
      AND heads.run_id = given.run_id AND heads.signature = given.old_signature AND heads.step = given.step - 1
      AND heads.lease_expires_at IS NOT DISTINCT FROM given.lease_expires_at
    RETURNING given.*
  ), added AS (
    INSERT INTO events SELECT next_position(), run_id, step, version, type, time, actor, hash, data, sealed FROM moved
  )
  SELECT number, pg_notify('${CHANNEL}', notification) FROM moved`;

/** Stores many appends in one statement, and resolves to whether each was stored. */
export async function appendAll(client: Client, appends: readonly Announced[]): Promise<boolean[]> {
  const columns = COLUMNS.map(([, , read]) => appends.map((append) => toStored(read(append))));
  const rows = await client.queryWithLists(APPEND_ALL, columns).catch((error) => {
    // The fault is one run's. Each append is then tried alone, so that only that run fails.
    if (client.metBadData) return [];
    throw error;
  });
  const stored = new Set(rows.map(({ number }) => number));
  return appends.map((_, index) => stored.has(index + 1));
}
