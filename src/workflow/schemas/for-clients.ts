import { distinct } from "../../common/collections.js";
import { arrayOf, isJsonObject, type Json, type JsonObject, objectOf } from "../../common/json.js";
import { mapSubschemas, mapValues, omit } from "./keywords.js";
import { resolveReference } from "./references.js";
import { type Reader, repairSchema, widened } from "./repair.js";

const FOR_REFERENCES = ["$schema", "$defs", "definitions", "$ref"];
const NOTES = new Set(["title", "description", "default", "examples", "deprecated"]);
/** Definitions that use each other can double at each level, so only this much of them is copied in. */
const MOST_INLINED_CHARACTERS = 100_000;
const LONGEST_ADVICE = 2000;
const DEEPEST = 100;

const mended = new WeakMap<JsonObject, JsonObject>();

/**
 * A tool as every client can take it. Its schemas accept at least what the originals do, and the gate goes on
 * validating against the originals.
 */
export function forClients<Tool extends { inputSchema: JsonObject; outputSchema?: JsonObject }>(tool: Tool): Tool {
  const { inputSchema, outputSchema } = tool;
  // Clients take only an object's schema as `outputSchema`, and then insist on a result that fits it.
  const isObject = outputSchema && [outputSchema.type ?? "object"].flat().includes("object");
  return {
    ...tool,
    inputSchema: mend(inputSchema, "model"),
    outputSchema: isObject ? mend(outputSchema, "client") : undefined,
  };
}

function mend(schema: JsonObject, reader: Reader): JsonObject {
  let result = mended.get(schema);
  if (!result) {
    result = { ...flatten(withoutReferences(repairSchema(schema, reader).json)), type: "object" };
    // The SDK's clients take neither `true` nor `false` as the schema of an argument.
    const asObject = (property: Json) => (isJsonObject(property) ? property : property ? {} : { not: {} });
    if (isJsonObject(result.properties)) result.properties = mapValues(result.properties, asObject);
    mended.set(schema, result);
  }
  return result;
}

function withoutReferences(root: JsonObject): JsonObject {
  let room = MOST_INLINED_CHARACTERS;
  let losses = 0;

  const inline = (reference: Json, path: readonly Json[]): JsonObject => {
    const target = resolveReference(root, reference);
    if (target && !path.includes(target) && room > 0) {
      room -= JSON.stringify(target).length;
      return rewrite(target, path);
    }
    losses++;
    return target?.type ? { type: target.type } : {};
  };

  const rewrite = (schema: JsonObject, outer: readonly Json[]): JsonObject => {
    const path = [...outer, schema];
    const lossesBefore = losses;
    if (path.length > DEEPEST) return inline(null, path);
    let result = mapSubschemas(omit(schema, FOR_REFERENCES), (part) =>
      isJsonObject(part) ? rewrite(part, path) : part,
    );
    if (schema.$ref !== undefined) {
      const target = inline(schema.$ref, path);
      const isBare = Object.keys(result).every((key) => NOTES.has(key));
      result = isBare ? { ...target, ...result } : { ...result, allOf: [target, ...branchesOf(result.allOf)] };
    }
    // The drafts spell a tuple differently, so no spelling suits every client.
    if (Array.isArray(result.items) || result.prefixItems) {
      result = { ...omit(result, ["prefixItems", "additionalItems"]), items: {} };
      losses++;
    }
    if ([result.type].flat().includes("array") && result.items === undefined) result.items = {};
    return losses === lossesBefore ? result : widened(result);
  };
  return rewrite(root, []);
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
    ...omit(own, ["unevaluatedProperties"]),
    properties: Object.fromEntries(properties),
    required: [...new Set(parts.flatMap(requiredBy))],
  };
}

/** What holds whichever branch a value fits. */
function either(branches: readonly JsonObject[]): JsonObject {
  const properties = namesIn(branches).map((name) => {
    const given = branches.flatMap((branch) => propertiesOf(branch)[name] ?? []);
    const forms = distinct(given);
    const union = forms.length === 1 ? forms[0] : { anyOf: forms };
    const isBound = (branch: JsonObject) =>
      Object.hasOwn(propertiesOf(branch), name) || (branch.additionalProperties === false && !branch.patternProperties);
    // A branch that says nothing of the name takes any value for it, so its form can only be advice.
    if (branches.every(isBound)) return [name, union];
    return [name, { description: `Where it applies: ${JSON.stringify(union).slice(0, LONGEST_ADVICE)}` }];
  });
  const [first = [], ...others] = branches.map(requiredBy);
  const required = first.filter((name) => others.every((names) => names.includes(name)));
  return { properties: Object.fromEntries(properties), required };
}

function branchesOf(list: Json | undefined): JsonObject[] {
  return arrayOf(list).map(objectOf);
}

const propertiesOf = ({ properties }: JsonObject): JsonObject =>
  Object.assign(Object.create(null), objectOf(properties));
const requiredBy = ({ required }: JsonObject) => (Array.isArray(required) ? required : []);
const namesIn = (parts: readonly JsonObject[]) => [
  ...new Set(parts.flatMap((part) => Object.keys(propertiesOf(part)))),
];
