import { isJsonObject, type JsonObject, parseJson } from "../common/json.js";
import type { Key } from "./key.js";
import type { Copies } from "./masking.js";
import { applyPatch, patchBetween } from "./patch.js";

// A stored patch is one line of JSON: a patch that fits both the masked and the verbatim value, or else a list of the
// masked value's patch and the verbatim value's, which is sealed.

/** Undefined when no patch would give `after` exactly. */
export function storePatch(key: Key, place: string, before: Copies, after: Copies): string | undefined {
  const masked = patchBetween(before.masked, after.masked);
  const isPlain = before.masked === before.verbatim && after.masked === after.verbatim;
  const verbatim = isPlain ? masked : patchBetween(before.verbatim, after.verbatim);
  if (!masked || !verbatim) return undefined;
  const [maskedText, verbatimText] = [JSON.stringify(masked), JSON.stringify(verbatim)];
  return maskedText === verbatimText ? maskedText : JSON.stringify([masked, key.seal(verbatimText, place)]);
}

/** Changes `target` in place: the verbatim value with `unseal`, and else the masked one. False for a damaged patch. */
export function applyStored(
  target: JsonObject,
  lines: readonly string[],
  unseal?: (sealed: string) => string | undefined,
): boolean {
  for (const line of lines) {
    let patch = parseJson(line);
    if (Array.isArray(patch)) patch = unseal ? parseJson(unseal(String(patch[1])) ?? "") : patch[0];
    if (!isJsonObject(patch)) return false;
    applyPatch(target, patch);
  }
  return true;
}

export function isSealed(line: string): boolean {
  return line.startsWith("[");
}
