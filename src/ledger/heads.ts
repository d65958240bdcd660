import { PawlError } from "../common/errors.js";
import { isSigned } from "./chain.js";
import type { Key } from "./key.js";
import { readKeyCheck } from "./keyring.js";
import type { RunRecord } from "./ledger.js";
import { describeRun, type HeadRow, tampered } from "./rows.js";
import { type Dialect, insert, queryOne, type Statement, statement, type Work } from "./store.js";

const MOST_REMEMBERED = 2000;
/** The signature stands for all columns but the lease's expiry. The step is there to notice a hidden cut at once. */
const IS_UNCHANGED = "run_id = ? AND signature = ? AND step = ? AND lease_expires_at IS NOT DISTINCT FROM ?";
const SET_CHAIN_END = "UPDATE heads SET step = ?, hash = ?, secrets = ?, signature = ?";
const MOVE_CHAIN_END = `${SET_CHAIN_END} WHERE ${IS_UNCHANGED}`;
const REVISE = `${SET_CHAIN_END},
  revision = ?, updated_at = ?, wake_at = ?, lease_holder = ?, lease_expires_at = ?, open_writes = ?,
  shared_writes = ?, shared_until = ?, patch_room = ?, origin_hash = ?, listing_hash = ?, body_hash = ? WHERE ${IS_UNCHANGED}`;

/** The heads that this process wrote last. Most are still current, which spares a commit the reading of its head. */
export class RecentHeads {
  readonly #byRun = new Map<string, HeadRow>();

  get(runId: string): HeadRow | undefined {
    return this.#byRun.get(runId);
  }

  remember(head: HeadRow): void {
    if (this.#byRun.size === MOST_REMEMBERED && !this.#byRun.has(head.run_id)) this.#byRun.clear();
    this.#byRun.set(head.run_id, head);
  }
}

export function* lockHead(dialect: Dialect, key: Key, runId: string): Work<HeadRow | undefined> {
  const head = yield* queryOne<HeadRow>(`SELECT * FROM heads WHERE run_id = ? ${dialect.lockHeads}`, runId);
  // Building on a forged head would sign it, and so hide the forgery.
  if (head && !isSigned(key, head)) throw tampered(describeRun(runId));
  return head;
}

/** The head of a chain that has nothing in it yet. It is signed once it has. */
export function* insertHead(key: Key, runId: string, workflow: string): Work<HeadRow> {
  if ((yield* readKeyCheck()) !== key.check) {
    throw new PawlError("key_unavailable", "Another ledger was copied into this one, with its own key.", {
      hint: "Start this process again.",
    });
  }
  const head: HeadRow = {
    run_id: runId,
    workflow_name: workflow,
    revision: 0,
    step: 0,
    updated_at: 0,
    wake_at: null,
    lease_holder: null,
    lease_expires_at: null,
    open_writes: null,
    shared_writes: null,
    shared_until: null,
    patch_room: null,
    hash: "",
    origin_hash: "",
    listing_hash: "",
    body_hash: "",
    signature: "",
    secrets: null,
  };
  yield* insert("heads", { ...head });
  return head;
}

/** Moves `head` on to the next revision, in memory. */
export function revise(head: HeadRow, { updatedAt, wakeAt, lease, openWrites, sharedWrites = [] }: RunRecord): void {
  head.revision++;
  head.updated_at = updatedAt;
  head.wake_at = wakeAt ?? null;
  head.lease_holder = lease?.holder ?? null;
  head.lease_expires_at = lease?.expiresAt ?? null;
  head.open_writes = openWrites.length > 0 ? JSON.stringify(openWrites) : null;
  const isSharing = sharedWrites.length > 0;
  head.shared_writes = isSharing ? JSON.stringify(sharedWrites.map(({ fingerprint }) => fingerprint)) : null;
  head.shared_until = isSharing ? Math.max(...sharedWrites.map(({ until }) => until)) : null;
}

/** Changes no row when the stored head is no longer `before`. */
export function replaceHead(before: HeadRow, head: HeadRow): Statement {
  const unchanged = [before.run_id, before.signature, before.step, before.lease_expires_at];
  const chainEnd = [head.step, head.hash, head.secrets, head.signature];
  // SQLite rewrites the index of every column that an UPDATE names, changed or not.
  if (head.revision === before.revision) return statement(MOVE_CHAIN_END, ...chainEnd, ...unchanged);
  return statement(
    REVISE,
    ...chainEnd,
    ...[head.revision, head.updated_at, head.wake_at, head.lease_holder, head.lease_expires_at, head.open_writes],
    ...[head.shared_writes, head.shared_until, head.patch_room, head.origin_hash, head.listing_hash, head.body_hash],
    ...unchanged,
  );
}
