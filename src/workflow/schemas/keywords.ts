import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";

export const TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"];

export const isTypeName = (json: Json | undefined) => TYPES.some((name) => name === json);

/** What each keyword takes. Checking by this table spares every start the compiling of a meta-schema. */
const KEYWORDS = {
  "a schema":
    "additionalProperties unevaluatedProperties unevaluatedItems propertyNames contains not if then else items",
  "a list of schemas": "allOf anyOf oneOf prefixItems",
  "a mapping of schemas": "properties patternProperties dependentSchemas $defs definitions",
  "a mapping": "dependentRequired dependencies",
  "a number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
  "a whole number": "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
  "true or false": "uniqueItems deprecated readOnly writeOnly nullable",
  "a text": "$schema $id $ref $anchor $comment title description format pattern contentEncoding contentMediaType",
  "a list": "enum examples",
  "a list of names": "required",
  anything: "type const default additionalItems",
};

export type Expected = keyof typeof KEYWORDS;

export const EXPECTED = new Map(
  Object.entries(KEYWORDS).flatMap(([expected, keys]) => keys.split(" ").map((key) => [key, expected as Expected])),
);

export const isSchema = (json: Json) => isJsonObject(json) || typeof json === "boolean";

export const FITS: Record<Expected, (json: Json) => boolean> = {
  "a schema": isSchema,
  "a list of schemas": (json) => Array.isArray(json) && json.length > 0,
  "a mapping of schemas": isJsonObject,
  "a mapping": isJsonObject,
  "a number": (json) => typeof json === "number",
  "a whole number": (json) => Number.isInteger(json) && Number(json) >= 0,
  "true or false": (json) => typeof json === "boolean",
  "a text": (json) => typeof json === "string",
  "a list": (json) => Array.isArray(json) && json.length > 0,
  "a list of names": (json) => Array.isArray(json) && json.every((name) => typeof name === "string"),
  anything: () => true,
};

/** A copy of `schema` in which `change` has replaced each schema that lies directly inside it. */
export function mapSubschemas(schema: JsonObject, change: (inner: Json, keyword: string) => Json): JsonObject {
  return mapValues(schema, (json, keyword) => {
    const expected = keyword === "additionalItems" ? "a schema" : EXPECTED.get(keyword);
    const each = (inner: Json) => change(inner, keyword);
    if (Array.isArray(json)) return expected === "a list of schemas" || keyword === "items" ? json.map(each) : json;
    if (expected === "a schema") return each(json);
    if (!isJsonObject(json)) return json;
    if (keyword === "dependencies") return mapValues(json, (inner) => (Array.isArray(inner) ? inner : each(inner)));
    return expected === "a mapping of schemas" ? mapValues(json, each) : json;
  });
}

export function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

export function omit(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
