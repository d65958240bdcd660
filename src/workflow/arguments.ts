import { isJsonObject, type JsonObject, toText } from "../common/json.js";
import type { Findings } from "./findings.js";
import type { Call } from "./model.js";
import { suggest } from "./nearest.js";

export function propertiesOf(schema: JsonObject | undefined): string[] {
  return isJsonObject(schema?.properties) ? Object.keys(schema.properties) : [];
}

export function requiredBy(schema: JsonObject | undefined): string[] {
  return Array.isArray(schema?.required) ? schema.required.map(toText) : [];
}

const WAYS_TO_TAKE_MORE = [
  "additionalProperties",
  "unevaluatedProperties",
  "patternProperties",
  "allOf",
  "anyOf",
  "oneOf",
  "if",
  "$ref",
];

/** Whether `properties` names every argument that a schema takes. One that names none takes any. */
export function isClosed(schema: JsonObject): boolean {
  if (WAYS_TO_TAKE_MORE.some((keyword) => schema[keyword])) return false;
  return propertiesOf(schema).length > 0 || schema.additionalProperties === false;
}

/** Reports each `args.NAME` that is neither bound nor in the caller's schema. With no schema, a caller gives nothing. */
export function checkArgumentReads(call: Call, schema: JsonObject | undefined, findings: Findings): void {
  if (schema && !isClosed(schema)) return;
  const given = propertiesOf(schema).filter((name) => !(name in call.with));
  for (const { name, at } of call.argumentReads ?? []) {
    const known = at[call.at.length] === "with" ? given : [...given, ...Object.keys(call.with)];
    if (known.includes(name)) continue;
    const hint = name in call.with ? "In with, args has only what the caller gave." : suggest(name, known, "arguments");
    findings.error("unknown_argument", at, `${call.name} has no argument "${name}" here`, {
      hint,
      near: `args.${name}`,
    });
  }
}
