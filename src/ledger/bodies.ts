import { isJsonObject, type Json, type JsonObject } from "../common/json.js";
import { containsAny, isPaired, type Secret } from "../redact/index.js";
import { hashBody, hashPatch } from "./chain.js";
import type { Key } from "./key.js";
import type { Keyring } from "./keyring.js";
import type { Commit, RunRecord } from "./ledger.js";
import { type MaskedChange, maskChange } from "./masking.js";
import { type Patch, patchBetween } from "./patch.js";
import {
  type BodyRow,
  describeRun,
  type HeadRow,
  parseStored,
  patchesOf,
  placeOf,
  type StoredText,
  storeText,
  tampered,
} from "./rows.js";
import { queryOne, type Statement, statement, type Work } from "./store.js";
import { applyStored, storePatch } from "./stored-patches.js";

// A short body is stored whole at each revision. A long one is followed by patches until they outweigh it, so that a
// thousand small changes to a large run cost no more than their own size.

const LONGEST_UNPATCHED_BODY = 4096;

/** A column for a SELECT from `runs`. In the same statement as the body, no commit can come between the two. */
export const PATCHES = "(SELECT string_agg(patch, '\n' ORDER BY revision) FROM patches WHERE run_id = id) AS patches";

/** `room` is the head's next `patch_room`. */
export type NextBody = ({ readonly patch: string } | { readonly whole: StoredText }) & { readonly room: number | null };

/** Masks a commit that has a next revision, with the body as a patch where that will do. */
export function* maskWithBody(
  key: Key,
  head: HeadRow,
  { run, previousBody, events, redactor }: Pick<Commit, "previousBody" | "events" | "redactor"> & { run: RunRecord },
  known: readonly Secret[],
): Work<{ masked: MaskedChange; body: NextBody }> {
  const { run_id: id, patch_room: room } = head;
  const before = room === null || run.finished ? undefined : previousBody;

  // Most changes hold no secret, and then the rest of the body need not be read or masked.
  const plain = room && before && patchBetween(before, run.body);
  if (plain && canBeMaskedAlone(plain, run.body)) {
    const patch = JSON.stringify(plain);
    const masked = patch.length <= room && maskChange(redactor, { body: plain, events }, known);
    // A secret that has just come to light may stand anywhere in the body.
    if (masked && masked.body === plain && masked.newSecrets.length === 0) {
      return { masked, body: { patch, room: room - patch.length } };
    }
  }

  const masked = maskChange(redactor, { body: run.body, events }, known);
  const after = { verbatim: run.body, masked: masked.body };
  // A patch that is masked alone would show the echo of a secret that only the body tells of.
  const allow = (characters: number) => (masked.hasForgottenSecret ? 0 : characters);
  const stored = before && (yield* queryOne<BodyRow>(`SELECT body, sealed, ${PATCHES} FROM runs WHERE id = ?`, id));
  if (stored && !containsAny(stored.body + stored.patches, masked.newSecrets)) {
    const patch = storePatch(key, placeOf.patch(id), { verbatim: before, masked: readBody({ ...stored, id }) }, after);
    const left = lengthOf(stored.body, stored.sealed) - lengthOf(stored.patches, patch);
    if (patch && left >= 0) return { masked, body: { patch, room: allow(left) } };
  }
  const whole = storeText(key, placeOf.body(id), after);
  const length = lengthOf(whole.text, whole.sealed);
  return { masked, body: { whole, room: length > LONGEST_UNPATCHED_BODY ? allow(length) : null } };
}

/** The statements that store the body of the head's revision. It notes the body in `head`. */
export function storeBody(head: HeadRow, body: NextBody): Statement[] {
  const { run_id, revision, patch_room } = head;
  head.patch_room = body.room;
  if ("patch" in body) {
    head.body_hash = hashPatch(head.body_hash, body.patch);
    return [statement("INSERT INTO patches VALUES (?, ?, ?)", run_id, revision, body.patch)];
  }
  const { text, sealed } = body.whole;
  head.body_hash = hashBody(text, sealed);
  const update = statement("UPDATE runs SET body = ?, sealed = ? WHERE id = ?", text, sealed, run_id);
  return patch_room === null ? [update] : [update, statement("DELETE FROM patches WHERE run_id = ?", run_id)];
}

/** Verbatim with a keyring, and else masked. */
export function readBody(row: BodyRow & { id: string }, keyring?: Keyring): JsonObject {
  const { id, sealed } = row;
  const text = keyring && sealed !== null ? keyring.require().unseal(sealed, placeOf.body(id)) : row.body;
  const body = parseStored(text, describeRun(id));
  const unseal = keyring && ((patch: string) => keyring.require().unseal(patch, placeOf.patch(id)));
  if (!applyStored(body, patchesOf(row), unseal)) throw tampered(describeRun(id));
  return body;
}

/**
 * Whether the patch shows all that could give a secret in it away. A value keeps the names above it, but not the text
 * that it is spliced into, nor a neighbour that names it.
 */
function canBeMaskedAlone(patch: Patch, after: Json[] | JsonObject): boolean {
  return Object.entries(patch).every(([key, change]) => {
    const value = Array.isArray(after) ? after[Number(key)] : after[key];
    if (isPaired(after, key)) return false;
    if (!Array.isArray(change)) return (Array.isArray(value) || isJsonObject(value)) && canBeMaskedAlone(change, value);
    if (change.length !== 3) return true;
    const [start, , inserted] = change;
    return Array.isArray(value) && !isPaired(value, start) && !isPaired(value, start + inserted.length);
  });
}

function lengthOf(...texts: (string | null | undefined)[]): number {
  return texts.reduce((sum, text) => sum + (text?.length ?? 0), 0);
}
