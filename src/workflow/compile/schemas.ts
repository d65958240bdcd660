import { formatNames } from "ajv-formats/dist/formats.js";
import { messageOf } from "../../common/errors.js";
import { isJsonObject, type Json, type JsonObject, toText, valueAt } from "../../common/json.js";
import { isClosed, propertiesOf, requiredBy } from "../arguments.js";
import type { Findings, Path } from "../findings.js";
import { isDraft07, Schema } from "../json-schema.js";
import { nearest, suggest } from "../nearest.js";
import { EXPECTED, type Expected, FITS, isSchema, isTypeName, TYPES } from "../schemas/keywords.js";
import { compileSchemaPattern } from "../schemas/patterns.js";
import { splitPointer } from "../schemas/references.js";
import type { Context } from "./context.js";

/** Draft-07 has no such keywords, and would pass over them in silence. */
const ONLY_2020 = /^(prefixItems|unevaluated\w+|dependent\w+|m..Contains)$/;

export function compileSchema(written: JsonObject | undefined, at: Path, context: Context): Schema | undefined {
  if (!written) return undefined;
  checkSchema(written, at, written, context.findings);
  return new Schema(written);
}

/** A schema of a tool's arguments, which MCP requires to be an object. */
export function compileArgumentSchema(written: JsonObject | undefined, at: Path, context: Context): Schema | undefined {
  const report = (path: Path, message: string, hint: string) =>
    context.findings.error("invalid_schema", [...at, ...path], message, { hint });
  if (written?.type !== "object" && isTypeName(written?.type)) {
    report(["type"], "a tool's arguments are always an object", "Write type: object, and put this under properties.");
  }
  const declared = propertiesOf(written);
  for (const [index, name] of requiredBy(written).entries()) {
    if (!written || !isClosed(written) || declared.includes(name)) continue;
    report(
      ["required", index],
      `"${name}" is required, but not among the properties`,
      suggest(name, declared, "properties"),
    );
  }
  return compileSchema(written, at, context);
}

function checkSchema(schema: Json, at: Path, root: JsonObject, findings: Findings): void {
  if (!isSchema(schema)) {
    const hint = `Write { type: ${isTypeName(schema) ? schema : "string"} }, for example.`;
    findings.error("invalid_schema", at, "a schema must be a mapping", { hint });
  }
  if (!isJsonObject(schema)) return;
  for (const [keyword, json] of Object.entries(schema)) {
    const here = [...at, keyword];
    const isTuple = keyword === "items" && Array.isArray(json) && isDraft07(root);
    const expected = isTuple ? "a list of schemas" : EXPECTED.get(keyword);
    if (keyword.startsWith("x-")) continue;
    if (!expected || (isDraft07(root) && ONLY_2020.test(keyword))) {
      const near = expected ? undefined : nearest(keyword, EXPECTED.keys());
      const hint = near ? `Did you mean "${near}"?` : "The names of fields go under properties.";
      findings.error("invalid_schema", here, `"${keyword}" is not a keyword of this JSON Schema`, {
        hint,
        onKey: true,
      });
    } else if (!FITS[expected](json)) {
      findings.error("invalid_schema", here, `${keyword} must be ${expected}`);
    } else {
      const flaw = flawOf(keyword, json, root);
      if (flaw) findings.error("invalid_schema", here, flaw.message, { hint: flaw.hint });
      for (const [path, inner] of subschemas(expected, json)) checkSchema(inner, [...here, ...path], root, findings);
    }
  }
}

function subschemas(expected: Expected, json: Json): [Path, Json][] {
  if (expected === "a schema") return [[[], json]];
  if (!expected.endsWith("schemas")) return [];
  const entries = Array.isArray(json) ? [...json.entries()] : Object.entries(json as JsonObject);
  return entries.map(([key, inner]) => [[key], inner]);
}

function flawOf(keyword: string, json: Json, root: JsonObject): { message: string; hint?: string } | undefined {
  const text = toText(json);
  if (keyword === "type") {
    const type = [json].flat().find((one) => !isTypeName(one));
    if (type === null) return { message: "the type null needs quotes", hint: 'Write "null".' };
    if (type !== undefined)
      return { message: `there is no type "${toText(type)}"`, hint: suggest(toText(type), TYPES, "types") };
  }
  if (keyword === "format" && !formatNames.some((name) => name === text)) {
    return { message: `there is no format "${text}"`, hint: suggest(text, formatNames, "formats") };
  }
  if (keyword === "$ref" && (!text.startsWith("#") || valueAt(root, splitPointer(text)) === undefined)) {
    return { message: `"${text}" points at nothing`, hint: "Point into this schema, as in #/$defs/name." };
  }
  try {
    if (keyword === "pattern") compileSchemaPattern(text);
    if (keyword === "patternProperties") Object.keys(json as JsonObject).forEach(compileSchemaPattern);
    return undefined;
  } catch (error) {
    return { message: messageOf(error) };
  }
}
