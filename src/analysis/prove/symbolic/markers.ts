import { isJsonObject, type Json, type JsonObject } from "../../../common/json.js";
import { toJson } from "../../../workflow/expressions/values.js";
import { of, STRING } from "./domain.js";
import type { Branch } from "./facts.js";
import { BATCH_RESULTS, LIST_OF, mapOf, TO_JSON, WITH_BOUND } from "./operators.js";
import { hasMarker, markerOf, type Term } from "./terms.js";

/** The gate spreads a caller's arguments and counts their names. A symbol as a key lasts through one, unseen by the other. */
const GIVEN = Symbol("given");

/** Arguments of which not even the names are known. */
export function unknownArguments(given: Term): JsonObject {
  return { [GIVEN]: given };
}

export function givenIn(object: object): Term | undefined {
  return (object as { [GIVEN]?: Term })[GIVEN];
}

/** The term that a value from the gate stands for. */
export function toTerm(branch: Branch, json: Json): Term {
  const { terms } = branch;
  if (typeof json === "string" && hasMarker(json)) return terms.byMarker(json) ?? branch.fresh(of(STRING), "run");
  if (typeof json !== "object" || json === null) return terms.constant(json);

  const parts = Object.values(json).map((part) => toTerm(branch, part));
  if (Array.isArray(json)) return terms.apply(json.some(isItemResult) ? BATCH_RESULTS : LIST_OF, parts);
  const [given, map] = [givenIn(json), terms.apply(mapOf(Object.keys(json)), parts)];
  if (!given) return map;
  return parts.length ? terms.apply(WITH_BOUND, [given, map]) : given;
}

/** To take other data for one loses precision, and no more. */
function isItemResult(json: Json): boolean {
  return isJsonObject(json) && Object.keys(json).join() === "item,outcome,result";
}

/** What the gate is given for a term that has a value. */
export function fromTerm(branch: Branch, term: Term): Json {
  const { form, value = null, operator, parts, isJson } = term;
  if (form === "constant") return toJson(value);
  if (operator === LIST_OF) return parts.map((part) => fromTerm(branch, part));
  const keys = operator?.keys;
  if (keys) return Object.fromEntries(parts.map((part, index) => [keys[index], fromTerm(branch, part)]));
  return markerOf(isJson ? term : branch.terms.apply(TO_JSON, [term]));
}
