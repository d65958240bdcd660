import { isJsonObject, type Json, type JsonObject } from "../common/json.js";
import { propertiesOf } from "./arguments.js";
import type { Call, State, Workflow } from "./model.js";

/**
 * Whether a state's minion keeps its marks from the run. That is so when nothing that it has read can leave it as text:
 * not in its `output`, and not through a variable that one of its tools sets.
 */
export function keepsMarks({ vars }: Workflow, { minion, submit, tools }: State): boolean {
  const output = submit?.input?.json;
  if (!minion || !output) return false;
  // At the top of an output the gate itself refuses a field that is not declared.
  const closed = propertiesOf(output).length > 0;
  if (holdsFreeText({ type: "object", ...(closed && { additionalProperties: false }), ...output })) return false;
  return ![...tools.values()].some((call) => call !== submit && storesText(call, vars));
}

const WITHOUT_TEXT: readonly Json[] = ["boolean", "integer", "number", "null"];

/** True unless the schema plainly rules out all text but that which it lists. A `pattern` does not count as a list. */
function holdsFreeText(schema: Json | undefined): boolean {
  if (!isJsonObject(schema)) return schema !== false;
  if ("const" in schema || "enum" in schema) return false;
  const { type, anyOf, oneOf, allOf } = schema;
  if ([anyOf, oneOf].some((cases) => Array.isArray(cases) && !cases.some(holdsFreeText))) return false;
  if (Array.isArray(allOf) && !allOf.every(holdsFreeText)) return false;
  return [type ?? "string"]
    .flat()
    .some((kind) => !WITHOUT_TEXT.includes(kind) && partsOf(kind, schema).some(holdsFreeText));
}

/** The schemas of what a value of this type can hold. Undefined stands for anything. */
function partsOf(type: Json, schema: JsonObject): (Json | undefined)[] {
  const { items, prefixItems = [], properties, patternProperties, additionalProperties } = schema;
  if (type === "array") return [items, ...[prefixItems].flat()];
  // The name of a field that is not declared is free text too.
  if (type !== "object" || patternProperties || additionalProperties !== false) return [undefined];
  return isJsonObject(properties) ? Object.values(properties) : [];
}

const FROM_THE_RUN = ["vars", "goal", "active", "now"];

function storesText({ onSuccess, onFailure }: Call, vars: JsonObject): boolean {
  return [onSuccess.set, onFailure?.set ?? {}]
    .flatMap((set) => Object.entries(set))
    .some(([name, { expressions }]) => {
      if (typeof vars[name] === "number" || typeof vars[name] === "boolean") return false;
      return expressions.some(({ reads }) => [...reads].some((read) => !FROM_THE_RUN.includes(read)));
    });
}
