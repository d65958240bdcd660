import { hash } from "node:crypto";
import { configure } from "safe-stable-stringify";
import { fitsIn, isJsonObject, type Json, type JsonObject, nestsDeeperThan } from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { excerptOf } from "../redact/index.js";

const EXCERPT_LENGTH = 2048;
const MAX_DEPTH = 500;
/** The fields of an event that may be any JSON. The others keep their type, which readers count on. */
const PAYLOADS: ReadonlySet<string> = new Set(["result", "arguments", "given", "item"]);

const stringifyShallow = configure({ maximumDepth: MAX_DEPTH, deterministic: false });

/** Notes the size of a value that was cut, under its path in the event, such as `calls.0.arguments`. */
type NoteCut = (path: string, bytes: number) => void;

/**
 * An event's masked data, with a hash and an excerpt for each field that is too large to record. Its `cut` names those
 * fields, since a tool's own result could have the shape of an excerpt.
 * Excerpts are cut after masking, because half of a secret would no longer be recognised.
 */
export function withExcerpts(data: JsonObject, masked: JsonObject): JsonObject {
  let cut: JsonObject | undefined;
  const shown = shortenFields(data, masked, "", (path, bytes) => {
    cut = { ...cut, [path]: bytes };
  });
  return cut ? { ...shown, cut } : shown;
}

function shortenFields(data: JsonObject, masked: JsonObject, prefix: string, noteCut: NoteCut): JsonObject {
  let shown = masked;
  for (const field in masked) {
    const value = masked[field];
    if (value === undefined) continue;
    const short = (PAYLOADS.has(field) ? shortenPayload : shorten)(
      data[field] ?? value,
      value,
      prefix + field,
      noteCut,
    );
    if (short !== value) shown = { ...shown, [field]: short };
  }
  return shown;
}

function shortenPayload(original: Json, masked: Json, path: string, noteCut: NoteCut): Json {
  const summary = summarise(original, masked);
  if (summary) noteCut(path, summary.bytes);
  return summary ?? masked;
}

/** Shortens a text, or the texts and payloads in a list such as the calls of a minion's turn. */
function shorten(original: Json, masked: Json, path: string, noteCut: NoteCut): Json {
  if (typeof masked === "string") {
    const summary = summarise(original, masked);
    if (!summary) return masked;
    noteCut(path, summary.bytes);
    return `${excerptOf(masked, EXCERPT_LENGTH)}… [${summary.bytes} bytes, sha256 ${summary.sha256}]`;
  }
  if (!Array.isArray(original) || !Array.isArray(masked)) return masked;
  return masked.map((item, index) => {
    const source = original[index] ?? item;
    return isJsonObject(source) && isJsonObject(item)
      ? shortenFields(source, item, `${path}.${index}.`, noteCut)
      : shorten(source, item, `${path}.${index}`, noteCut);
  });
}

/** Undefined for a value that can be recorded whole. */
function summarise(original: Json, masked: Json): { sha256: string; bytes: number; excerpt: string } | undefined {
  // A tool can answer with JSON nested more deeply than the stack allows, and its call must still be recorded.
  const isTooDeep = nestsDeeperThan(original, MAX_DEPTH);
  if (!isTooDeep && fitsIn(LIMITS.recordedResultBytes, original)) return undefined;
  const toText = (value: Json) => (isTooDeep ? (stringifyShallow(value) ?? "") : JSON.stringify(value));
  const text = toText(original);
  const excerpt = excerptOf(masked === original ? text : toText(masked), EXCERPT_LENGTH);
  return { sha256: hash("sha256", text), bytes: Buffer.byteLength(text), excerpt };
}
