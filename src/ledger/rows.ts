import { PawlError } from "../common/errors.js";
import { isJsonObject, type JsonObject, parseJson } from "../common/json.js";
import type { Key } from "./key.js";
import type { Head, Lease, StoredEvent, StoredRun } from "./ledger.js";

/** The id under which the events that have no run form their chain. */
export const NO_RUN = "";
export const EVENT_VERSION = 1;

/** A value as it is stored: masked, and sealed as well when masking changed it. */
export interface StoredText {
  readonly text: string;
  readonly sealed: string | null;
}

export interface LeaseRow {
  lease_holder: string | null;
  lease_expires_at: number | null;
}

export interface HeadRow extends LeaseRow {
  run_id: string;
  /** The run's `workflow` again, for the indexes. */
  workflow_name: string;
  revision: number;
  step: number;
  updated_at: number;
  wake_at: number | null;
  open_writes: string | null;
  /** The fingerprints of `RunRecord.sharedWrites` as a JSON list, and the latest of their times. */
  shared_writes: string | null;
  shared_until: number | null;
  /**
   * How many more characters of patches may follow the body unread. Zero when a patch must be masked together with the
   * body, and null for a body that takes none, such as a short one.
   */
  patch_room: number | null;
  /** The hash of the last event. */
  hash: string;
  origin_hash: string;
  listing_hash: string;
  body_hash: string;
  signature: string;
  /** The secrets that the run remembers, sealed. */
  secrets: string | null;
}

export interface EventRow {
  position: number;
  run_id: string;
  step: number;
  version: number;
  type: string;
  time: number;
  actor: string;
  data: string;
  sealed: string | null;
  hash: string;
}

/** The columns of a run that never change. */
export interface OriginRow {
  id: string;
  workflow: string;
  name: string | null;
  owner: string;
  created_at: number;
}

/** The columns of a run that few revisions change. */
export interface ListingRow {
  status: string;
  finished: number;
  needs_person: number;
  workflow_digest: string;
  workflow_path: string | null;
}

export interface BodyRow {
  body: string;
  sealed: string | null;
  /** One on each line, oldest first. */
  patches: string | null;
}

export type RunRow = OriginRow & ListingRow & BodyRow;
export type ProgressRow = Pick<HeadRow, "revision" | "step"> & LeaseRow;

export const placeOf = {
  body: (runId: string) => `body ${runId}`,
  patch: (runId: string) => `patch ${runId}`,
  version: (runId: string, name: string) => `version ${JSON.stringify(name)} ${runId}`,
  secrets: (runId: string) => `secrets ${runId}`,
  event: (runId: string, step: number) => `event ${step} ${runId}`,
  workflow: (digest: string) => `workflow ${digest}`,
};

export function storeText(key: Key, place: string, value: { verbatim: JsonObject; masked: JsonObject }): StoredText {
  const sealed = value.masked === value.verbatim ? null : key.seal(JSON.stringify(value.verbatim), place);
  return { text: JSON.stringify(value.masked), sealed };
}

export function patchesOf({ patches }: BodyRow): string[] {
  return patches?.split("\n") ?? [];
}

export function parseStored(text: string | undefined, what: string): JsonObject {
  const value = text === undefined ? undefined : parseJson(text);
  if (isJsonObject(value)) return value;
  throw tampered(what);
}

export function tampered(what: string): PawlError {
  return new PawlError("ledger_unavailable", `The ledger's record of ${what} was damaged or changed outside pawl.`, {
    hint: "`pawl verify` says what changed. Restore the ledger from a backup, or start another run.",
  });
}

export function describeRun(runId: string): string {
  return runId === NO_RUN ? "the events without a run" : `run ${runId}`;
}

export function toLease({ lease_holder, lease_expires_at }: LeaseRow): Lease | undefined {
  return lease_holder === null ? undefined : { holder: lease_holder, expiresAt: lease_expires_at ?? 0 };
}

export function toHead(row: ProgressRow): Head {
  return { revision: row.revision, step: row.step, lease: toLease(row) };
}

export function toRun(row: RunRow & HeadRow, body: JsonObject): StoredRun {
  return {
    id: row.id,
    workflow: row.workflow,
    name: row.name ?? undefined,
    owner: row.owner,
    createdAt: row.created_at,
    ...toHead(row),
    body,
    status: row.status,
    finished: row.finished === 1,
    needsPerson: row.needs_person === 1,
    workflowDigest: row.workflow_digest,
    workflowPath: row.workflow_path ?? undefined,
    updatedAt: row.updated_at,
    wakeAt: row.wake_at ?? undefined,
  };
}

export function toEvent(row: EventRow, data: JsonObject): StoredEvent {
  const { step, position, version, type, time, actor, hash } = row;
  const runId = row.run_id === NO_RUN ? null : row.run_id;
  return { runId, step, position, version, type, time, actor, hash, data };
}
