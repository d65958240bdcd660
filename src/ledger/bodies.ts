import type { JsonObject } from "../common/json.js";
import type { Secret } from "../redact/index.js";
import { hashBody, hashPatch } from "./chain.js";
import type { Key } from "./key.js";
import type { Commit, RunRecord } from "./ledger.js";
import { type MaskedChange, maskChange } from "./masking.js";
import { applyPatch, patchBetween } from "./patch.js";
import {
  describeRun,
  type HeadRow,
  parseStored,
  patchesOf,
  placeOf,
  type RunRow,
  type StoredText,
  storeText,
} from "./rows.js";
import { type Statement, statement } from "./store.js";

// A short body is stored whole at each revision. A long one is followed by patches until they outweigh it, so that a
// thousand small changes to a large run cost no more than their own size.

const LONGEST_UNPATCHED_BODY = 4096;

/** A column for a SELECT from `runs`. In the same statement as the body, no commit can come between the two. */
export const PATCHES = "(SELECT string_agg(patch, '\n' ORDER BY revision) FROM patches WHERE run_id = id) AS patches";

export type NextBody = { readonly patch: string } | { readonly whole: StoredText; readonly takesPatches: boolean };

/** Masks a commit that has a next revision, with the body as a patch where that will do. */
export function maskWithBody(
  key: Key,
  head: HeadRow,
  { run, previousBody, events, redactor }: Pick<Commit, "previousBody" | "events" | "redactor"> & { run: RunRecord },
  known: readonly Secret[],
): { masked: MaskedChange; body: NextBody } {
  const patch = head.patch_room && previousBody && !run.finished && patchBetween(previousBody, run.body);
  if (patch) {
    const text = JSON.stringify(patch);
    const masked = text.length <= (head.patch_room ?? 0) && maskChange(redactor, { body: patch, events }, known);
    // Patches are not sealed, and a secret that has just come to light may stand anywhere in the body.
    if (masked && masked.body === patch && !masked.hasNewSecret) return { masked, body: { patch: text } };
  }
  const masked = maskChange(redactor, { body: run.body, events }, known);
  const whole = storeText(key, placeOf.body(head.run_id), { verbatim: run.body, masked: masked.body });
  // A patch is masked apart from the body, so it would show the echo of a secret that only the body tells of.
  const takesPatches = whole.text.length > LONGEST_UNPATCHED_BODY && !masked.hasForgottenSecret;
  return { masked, body: { whole, takesPatches } };
}

/** The statements that store the body of the head's revision. It notes the body in `head`. */
export function storeBody(head: HeadRow, body: NextBody): Statement[] {
  const { run_id, revision, patch_room } = head;
  if ("patch" in body) {
    head.body_hash = hashPatch(head.body_hash, body.patch);
    head.patch_room = (patch_room ?? 0) - body.patch.length;
    return [statement("INSERT INTO patches VALUES (?, ?, ?)", run_id, revision, body.patch)];
  }
  const { text, sealed } = body.whole;
  head.body_hash = hashBody(text, sealed);
  head.patch_room = body.takesPatches ? text.length : null;
  const update = statement("UPDATE runs SET body = ?, sealed = ? WHERE id = ?", text, sealed, run_id);
  return patch_room === null ? [update] : [update, statement("DELETE FROM patches WHERE run_id = ?", run_id)];
}

/** `text` is the row's body, masked or unsealed. The same patches fit both, since they hold no secret. */
export function readBody(row: RunRow, text: string | undefined): JsonObject {
  const parse = (part: string | undefined) => parseStored(part, describeRun(row.id));
  const body = parse(text);
  for (const patch of patchesOf(row)) applyPatch(body, parse(patch));
  return body;
}
