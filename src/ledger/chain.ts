import { hash as digest } from "node:crypto";
import type { Key } from "./key.js";
import { type EventRow, type HeadRow, type ListingRow, type OriginRow, patchesOf, type RunRow } from "./rows.js";

// Each hash is over a JSON list of short columns and then one text, so no two rows give the same input. An event's text
// is its masked data, with any versions filled in.

export function hashEvent(key: Key, previousHash: string, event: Omit<EventRow, "position" | "hash">): string {
  const { run_id, step, version, type, time, actor, sealed, data } = event;
  return key.sign(JSON.stringify(["event", previousHash, run_id, step, version, type, time, actor, sealed]) + data);
}

/**
 * Without this, whoever cut events off the end could point the head at the last one left. It leaves out the lease's
 * expiry, which is renewed between revisions.
 */
export function signHead(key: Key, head: HeadRow): string {
  const { run_id, workflow_name, revision, step, updated_at, wake_at, lease_holder, open_writes, patch_room } = head;
  const text = JSON.stringify([
    "head",
    [run_id, workflow_name, revision, step, updated_at, wake_at, lease_holder, open_writes, patch_room],
    [head.hash, head.origin_hash, head.listing_hash, head.body_hash, head.secrets],
    // Left out when empty, so that a head from before these columns keeps its signature.
    ...(head.shared_writes ? [[head.shared_writes, head.shared_until]] : []),
  ]);
  return key.sign(text);
}

export function isSigned(key: Key, head: HeadRow): boolean {
  return signHead(key, head) === head.signature;
}

export function hashOrigin({ id, workflow, name, owner, created_at }: OriginRow): string {
  return sha256(JSON.stringify([id, workflow, name, owner, created_at]));
}

export function hashListing({ status, finished, needs_person, workflow_digest, workflow_path }: ListingRow): string {
  return sha256(JSON.stringify([status, finished, needs_person, workflow_digest, workflow_path]));
}

export function hashBody(body: string, sealed: string | null): string {
  return sha256(JSON.stringify(["body", sealed]) + body);
}

export function hashPatch(bodyHash: string, patch: string): string {
  return sha256(JSON.stringify(["patch", bodyHash]) + patch);
}

export function matchesHead(run: RunRow, head: HeadRow): boolean {
  const bodyHash = patchesOf(run).reduce(hashPatch, hashBody(run.body, run.sealed));
  return hashOrigin(run) === head.origin_hash && hashListing(run) === head.listing_hash && bodyHash === head.body_hash;
}

export function sha256(text: string): string {
  return digest("sha256", text, "base64url");
}
