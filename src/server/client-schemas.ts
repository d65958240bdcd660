import { isJsonObject, type Json, type JsonObject } from "../common/json.js";

const ONE_SCHEMA = new Set(
  "items additionalItems additionalProperties propertyNames contains not if then else unevaluatedItems unevaluatedProperties".split(
    " ",
  ),
);
const LIST_OF_SCHEMAS = new Set(["allOf", "anyOf", "oneOf", "prefixItems"]);
const SCHEMAS_BY_NAME = new Set(["properties", "patternProperties", "dependentSchemas", "dependencies"]);
const FOR_REFERENCES = new Set(["$schema", "$id", "$anchor", "$defs", "definitions", "$ref", "$dynamicRef"]);
const NOTES = new Set(["title", "description", "default", "examples", "deprecated"]);
/** These can refuse more once a schema inside them accepts more. */
const CONTRARY = new Set(["not", "if", "then", "else", "maxContains", "unevaluatedItems", "unevaluatedProperties"]);
/** Definitions that use each other can double at each level. */
const MOST_INLINED_PARTS = 2000;
const DEEPEST = 100;

const mended = new WeakMap<JsonObject, JsonObject>();

/**
 * A tool as every client can take it. Its schemas accept at least what the originals do, and the gate goes on
 * validating against the originals.
 */
export function forClients<Tool extends { inputSchema: JsonObject; outputSchema?: JsonObject }>(tool: Tool): Tool {
  const { inputSchema, outputSchema } = tool;
  return { ...tool, inputSchema: mend(inputSchema), ...(outputSchema && { outputSchema: mend(outputSchema) }) };
}

function mend(schema: JsonObject): JsonObject {
  const result = mended.get(schema) ?? { ...flatten(withoutReferences(schema)), type: "object" };
  mended.set(schema, result);
  return result;
}

function withoutReferences(root: JsonObject): JsonObject {
  let room = MOST_INLINED_PARTS;
  let losses = 0;

  const inline = (reference: Json, path: readonly Json[]): JsonObject => {
    const target = resolve(root, reference);
    if (target && !path.includes(target) && room > 0) return rewrite(target, path);
    losses++;
    return pick(target ?? {}, (key) => key === "type" || key === "description");
  };

  const rewrite = (schema: JsonObject, outer: readonly Json[]): JsonObject => {
    const path = [...outer, schema];
    const lossesBefore = losses;
    if (path.length > DEEPEST) return inline(null, path);
    room--;
    const each = (part: Json) => (isJsonObject(part) ? rewrite(part, path) : part);
    let result = mapValues(
      pick(schema, (key) => !FOR_REFERENCES.has(key)),
      (part, key) => {
        if (LIST_OF_SCHEMAS.has(key) && Array.isArray(part)) return part.map(each);
        if (SCHEMAS_BY_NAME.has(key) && isJsonObject(part)) return mapValues(part, each);
        return ONE_SCHEMA.has(key) ? each(part) : part;
      },
    );
    const reference = schema.$ref ?? schema.$dynamicRef;
    if (reference !== undefined) {
      const target = inline(reference, path);
      const isBare = Object.keys(result).every((key) => NOTES.has(key));
      result = isBare ? { ...target, ...result } : { ...result, allOf: [target, ...branchesOf(result.allOf)] };
    }
    // The drafts spell a tuple differently, so no spelling suits every client.
    if (Array.isArray(result.items) || result.prefixItems) {
      result = { ...pick(result, (key) => key !== "prefixItems" && key !== "additionalItems"), items: {} };
      losses++;
    }
    if ([result.type].flat().includes("array") && result.items === undefined) result.items = {};
    if (losses === lossesBefore) return result;
    const { oneOf, ...rest } = pick(result, (key) => !CONTRARY.has(key));
    return oneOf ? { anyOf: oneOf, ...rest } : rest;
  };
  return rewrite(root, []);
}

function resolve(root: JsonObject, reference: Json): JsonObject | undefined {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  let part: Json | undefined = root;
  for (const step of reference.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    part = typeof part === "object" && part && Object.hasOwn(part, key) ? (part as JsonObject)[key] : undefined;
  }
  return isJsonObject(part) ? part : undefined;
}

/** Folds the branches at the top of a schema into one list of properties. */
function flatten(schema: JsonObject): JsonObject {
  const { allOf, anyOf, oneOf, ...own } = schema;
  if (!allOf && !anyOf && !oneOf) return schema;
  const choices = [anyOf, oneOf].flatMap((list) => (list ? [either(branchesOf(list).map(flatten))] : []));
  const parts = [own, ...branchesOf(allOf).map(flatten), ...choices];
  // Each part holds of every value, so any one of them may speak for a name. The fullest says most.
  const properties = namesIn(parts).map((name) => {
    const [fullest = {}] = parts
      .map((part) => propertiesOf(part)[name] ?? {})
      .sort((a, b) => JSON.stringify(b).length - JSON.stringify(a).length);
    return [name, fullest];
  });
  return {
    ...pick(own, (key) => key !== "unevaluatedProperties"),
    properties: Object.fromEntries(properties),
    required: [...new Set(parts.flatMap(requiredBy))],
  };
}

/** What holds whichever branch a value fits. */
function either(branches: readonly JsonObject[]): JsonObject {
  const properties = namesIn(branches).map((name) => {
    const given = branches.flatMap((branch) => propertiesOf(branch)[name] ?? []);
    const forms = [...new Map(given.map((form) => [JSON.stringify(form), form])).values()];
    const union = forms.length === 1 ? forms[0] : { anyOf: forms };
    const isBound = (branch: JsonObject) =>
      Object.hasOwn(propertiesOf(branch), name) || (branch.additionalProperties === false && !branch.patternProperties);
    // A branch that says nothing of the name takes any value for it, so its form can only be advice.
    return [name, branches.every(isBound) ? union : { description: `Where it applies: ${JSON.stringify(union)}` }];
  });
  const [first = [], ...others] = branches.map(requiredBy);
  const required = first.filter((name) => others.every((names) => names.includes(name)));
  return { properties: Object.fromEntries(properties), required };
}

function branchesOf(list: Json | undefined): JsonObject[] {
  return Array.isArray(list) ? list.map((branch) => (isJsonObject(branch) ? branch : {})) : [];
}

const propertiesOf = ({ properties }: JsonObject): JsonObject =>
  Object.assign(Object.create(null), isJsonObject(properties) ? properties : {});
const requiredBy = ({ required }: JsonObject) => (Array.isArray(required) ? required : []);
const namesIn = (parts: readonly JsonObject[]) => [
  ...new Set(parts.flatMap((part) => Object.keys(propertiesOf(part)))),
];

function pick(object: JsonObject, keeps: (key: string) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => keeps(key)));
}

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
