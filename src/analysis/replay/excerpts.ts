import { hash } from "node:crypto";
import { fitsIn, isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import { sameJson } from "../../states/index.js";
import { UNRECORDED } from "./unknowns.js";

/** The ledger keeps only the hash and the start of long arguments and results. */
export function isExcerpt(value: Json | undefined): value is JsonObject {
  return isJsonObject(value) && sameJson(Object.keys(value).sort(), ["bytes", "excerpt", "sha256"]);
}

export function recordedResult(result: Json | undefined): Json | undefined {
  return isExcerpt(result) ? UNRECORDED : result;
}

/** Arguments that were not recorded are an object still, and equal when they were. */
export function recordedArguments(args: Json): Json {
  return isExcerpt(args) ? { [UNRECORDED]: args.sha256 ?? null } : args;
}

/** What `recordedArguments` would give for these, had they been recorded. */
export function asRecorded(args: JsonObject): JsonObject {
  return fitsIn(LIMITS.recordedResultBytes, args) ? args : { [UNRECORDED]: hash("sha256", JSON.stringify(args)) };
}
