import { isJsonObject, type Json, type JsonObject, objectOf } from "../../common/json.js";
import { Schema } from "../json-schema.js";
import { EXPECTED, FITS, isSchema, isTypeName, mapSubschemas, omit } from "./keywords.js";
import { compileSchemaPattern } from "./patterns.js";
import { resolveReference, withReferencesHoisted } from "./references.js";

/**
 * Who the schema is for. The gate leaves formats and defaults to the server, a model is still shown them, and a client
 * compiles an output schema's patterns in Unicode mode.
 */
export type Reader = "gate" | "model" | "client";

/** These can refuse more once a schema inside or beside them accepts more. */
const CONTRARY = ["not", "if", "then", "else", "maxContains", "unevaluatedItems", "unevaluatedProperties"];
/** Ajv gives these a meaning of its own, and throws on most uses of them. */
const AJV_KEYWORDS = /^(?:id|\$async|\$recursive\w+|format(?:Exclusive)?M..imum)$/;
const NOTES = /^(?:title|description|examples|deprecated|readOnly|writeOnly|\$comment|content\w+)$/;

/** A schema without the keywords that could refuse a good value now that some part of it accepts more. */
export function widened(schema: JsonObject): JsonObject {
  const { oneOf, ...rest } = omit(schema, CONTRARY);
  return oneOf ? { anyOf: oneOf, ...rest } : rest;
}

/**
 * An upstream's schema without what its reader can't compile. It accepts at least what the original was meant to.
 * `dropped` names the keywords that were in error.
 */
export function repairSchema(original: JsonObject, reader: Reader): { json: JsonObject; dropped: string[] } {
  const root = withReferencesHoisted(original);
  const dropped = new Set<string>();
  let losses = 0;
  let referencesMayLose = false;

  const repair = (written: Json): Json => {
    if (!isJsonObject(written)) return isSchema(written) ? written : {};
    const schema = modernized(written);
    const unusable = Object.keys(schema).filter((keyword) => !isUsable(keyword, schema, root, reader));
    const lost = unusable.filter((keyword) => !NOTES.test(keyword) && !AJV_KEYWORDS.test(keyword));
    for (const keyword of lost) if (keyword !== "format") dropped.add(keyword);
    if (lost.length || (referencesMayLose && schema.$ref !== undefined)) losses++;
    if (reader === "gate" && waiveDefaulted(schema)) losses++;
    // This one would refuse the names that the lost keyword declared.
    if (lost.includes("patternProperties") || lost.includes("properties")) unusable.push("additionalProperties");

    const lossyKeywords = new Set<string>();
    const repaired = mapSubschemas(omit(schema, unusable), (inner, keyword) => {
      const before = losses;
      const result = repair(inner);
      if (losses > before) lossyKeywords.add(keyword);
      return result;
    });
    const isContrary = ["oneOf", "not", "if", "contains"].some((keyword) => lossyKeywords.has(keyword));
    const hasLostParts = lost.some((keyword) => keyword !== "format");
    return isContrary || hasLostParts ? widened(repaired) : repaired;
  };

  let json = repair(root);
  if (losses > 0 && root.$defs) {
    // What a definition has lost is also lost wherever it is used, which only a second pass can know.
    referencesMayLose = true;
    json = repair(root);
  }
  return { json: objectOf(json), dropped: [...dropped] };
}

/** As much of an upstream's schema as the gate can check, and what is left to the server. */
export function checkableSchema(original: JsonObject): { schema: Schema; unchecked: string[] } {
  const { json, dropped } = repairSchema(original, "gate");
  const schema = new Schema(json);
  if (schema.flaw() === undefined) return { schema, unchecked: dropped };
  return { schema: new Schema({ required: json.required ?? [] }), unchecked: ["all but the names of its arguments"] };
}

/** Zod lists a property that has a default as required, though its server fills it in. Returns whether there was one. */
function waiveDefaulted(schema: JsonObject): boolean {
  const { required, properties } = schema;
  if (!Array.isArray(required) || !isJsonObject(properties)) return false;
  const hasDefault = (property: Json | undefined) => isJsonObject(property) && "default" in property;
  schema.required = required.filter((name) => !hasDefault(properties[String(name)]));
  return schema.required.length < required.length;
}

/** Respells as 2020-12 what the older drafts, OpenAPI and PHP write otherwise. */
function modernized(written: JsonObject): JsonObject {
  let schema = omit(written, ["nullable", "$schema"]);
  if (written.nullable === true && written.type) schema.type = [...new Set([written.type, "null"].flat())];
  if (Array.isArray(written.properties) && !written.properties.length) schema.properties = {};
  if (Array.isArray(written.items) && !written.items.length) schema.items = {};
  for (const [exclusive, bound] of Object.entries({ exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" })) {
    if (typeof written[exclusive] !== "boolean") continue;
    schema = omit(schema, [exclusive]);
    if (written[exclusive] && typeof written[bound] === "number") schema[exclusive] = written[bound];
  }
  const { items, additionalItems = true } = schema;
  if (!Array.isArray(items)) return schema;
  return { ...omit(schema, ["additionalItems"]), prefixItems: items, items: additionalItems };
}

function isUsable(keyword: string, schema: JsonObject, root: JsonObject, reader: Reader): boolean {
  const json = schema[keyword] ?? null;
  const expected = EXPECTED.get(keyword);
  if (!expected) return !AJV_KEYWORDS.test(keyword);
  if (!FITS[expected](json)) return false;
  switch (keyword) {
    case "format":
      return reader !== "gate";
    case "type":
      return [json].flat().length > 0 && [json].flat().every(isTypeName);
    case "multipleOf":
      return Number(json) > 0;
    case "additionalItems":
      return isSchema(json);
    case "$ref":
      return String(json).startsWith("#/$defs/") && resolveReference(root, json) !== undefined;
    case "pattern":
      return compiles(String(json), reader);
    case "patternProperties":
      return Object.keys(json ?? {}).every((pattern) => compiles(pattern, reader));
    default:
      return true;
  }
}

function compiles(pattern: string, reader: Reader): boolean {
  if (reader === "model") return true;
  try {
    return Boolean(reader === "client" ? new RegExp(pattern, "u") : compileSchemaPattern(pattern));
  } catch {
    return false;
  }
}
