import { isJsonObject, type JsonObject } from "../../common/json.js";
import { resolveReference } from "./references.js";

export const COMBINATORS = ["allOf", "anyOf", "oneOf"] as const;
/** Definitions that use each other can double at each level, so only this much of them is copied in. */
const MOST_INLINED_CHARACTERS = 64 * 1024;

function branchesOf(schema: JsonObject, keyword: string): JsonObject[] {
  const branches = schema[keyword];
  return Array.isArray(branches) ? branches.filter(isJsonObject) : [];
}

function mapBranches(schema: JsonObject, change: (branch: JsonObject) => JsonObject): JsonObject {
  const changed = { ...schema };
  for (const keyword of COMBINATORS) {
    const branches = schema[keyword];
    if (Array.isArray(branches)) changed[keyword] = branches.map((one) => (isJsonObject(one) ? change(one) : one));
  }
  return changed;
}

/** A schema of arguments without those that the workflow binds. */
export function withoutProperties(schema: JsonObject, names: readonly string[]): JsonObject {
  if (!names.length) return schema;
  const rest = mapBranches(schema, (branch) => withoutProperties(branch, names));
  const { properties, required } = schema;
  if (isJsonObject(properties)) {
    rest.properties = Object.fromEntries(Object.entries(properties).filter(([name]) => !names.includes(name)));
  }
  if (Array.isArray(required)) rest.required = required.filter((name) => !names.includes(String(name)));
  return rest;
}

/** Generators often put the whole object behind a `$ref`, where a bound name could not be taken out of it. */
export function withRootInlined(root: JsonObject): JsonObject {
  let room = MOST_INLINED_CHARACTERS;
  const inline = (schema: JsonObject, seen: readonly JsonObject[]): JsonObject => {
    const { $ref = null, ...rest } = schema;
    const target = resolveReference(root, $ref);
    if (!target || seen.includes(target) || room < 0) return mapBranches(schema, (branch) => inline(branch, seen));
    // Merging would lose one of two `properties`.
    if (rest.properties) return inline({ ...rest, allOf: [{ $ref }, ...branchesOf(rest, "allOf")] }, seen);
    room -= JSON.stringify(target).length * (seen.length + 1);
    return inline({ ...target, ...rest }, [...seen, target]);
  };
  return inline(root, [root]);
}
