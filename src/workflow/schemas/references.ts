import { isJsonObject, type Json, type JsonObject, valueAt } from "../../common/json.js";
import { mapSubschemas, omit } from "./keywords.js";

const DEFINITIONS = ["$defs", "definitions"];

export function splitPointer(pointer: string): string[] {
  const [, ...keys] = pointer.split("/");
  return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

const ANYTHING: JsonObject = {};
const NOTHING: JsonObject = { not: {} };

/** The schema within `root` that a `$ref` names, by a pointer, an `$id` or an anchor. */
export function resolveReference(root: JsonObject, reference: Json | undefined): JsonObject | undefined {
  if (typeof reference !== "string") return undefined;
  const [base = "", fragment = ""] = reference.split("#");
  if (fragment && !fragment.startsWith("/")) return namedIn(root).get(`#${fragment}`);
  const part = valueAt(base ? namedIn(root).get(base) : root, splitPointer(decoded(fragment)));
  if (typeof part === "boolean") return part ? ANYTHING : NOTHING;
  return isJsonObject(part) ? part : undefined;
}

function decoded(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

const namedByRoot = new WeakMap<JsonObject, Map<string, JsonObject>>();

function namedIn(root: JsonObject): ReadonlyMap<string, JsonObject> {
  const known = namedByRoot.get(root);
  if (known) return known;
  const named = new Map<string, JsonObject>();
  const visit = (schema: Json): Json => {
    if (!isJsonObject(schema)) return schema;
    if (typeof schema.$id === "string") named.set(schema.$id.replace(/#$/, ""), schema);
    const anchor = schema.$anchor ?? schema.$dynamicAnchor;
    if (typeof anchor === "string") named.set(`#${anchor}`, schema);
    return mapSubschemas(schema, visit);
  };
  visit(root);
  namedByRoot.set(root, named);
  return named;
}

/** A schema, and those that describe the same value through `$ref` and the given keywords. Each comes once. */
export function partsOf(schema: JsonObject, root: JsonObject, keywords: readonly string[]): JsonObject[] {
  // A set's iterator also visits what is added meanwhile.
  const parts = new Set([schema]);
  for (const part of parts) {
    const inner = [resolveReference(root, part.$ref), ...keywords.flatMap((keyword) => part[keyword])];
    for (const one of inner) if (isJsonObject(one)) parts.add(one);
  }
  return [...parts];
}

/**
 * The same schema, in which each `$ref` that can be resolved points at an entry of `$defs`. Any other part can then be
 * changed or removed without breaking a reference.
 */
export function withReferencesHoisted(root: JsonObject): JsonObject {
  const names = new Map<JsonObject, string>();
  const taken = new Set<string>();
  const nameFor = (target: JsonObject, reference: Json | undefined) => {
    // A property's own name is not used, since it may be a bound one, which callers are not told.
    const [, written = "ref"] = /^#\/(?:\$defs|definitions)\/([\w.-]+)$/.exec(String(reference)) ?? [];
    const name = names.get(target) ?? (taken.has(written) ? `${written}:${names.size}` : written);
    names.set(target, name);
    taken.add(name);
    return name;
  };
  const rewrite = (schema: JsonObject): JsonObject => {
    const own = omit(schema, [...DEFINITIONS, "$id", "$anchor", "$dynamicAnchor", "$dynamicRef"]);
    const reference = schema.$ref ?? schema.$dynamicRef;
    const target = resolveReference(root, reference);
    if (reference !== undefined) own.$ref = target ? `#/$defs/${nameFor(target, reference)}` : reference;
    return mapSubschemas(own, (inner) => (isJsonObject(inner) ? rewrite(inner) : inner));
  };

  const hoisted = rewrite(root);
  const definitions: [string, Json][] = [];
  // Rewriting a definition may add more, which the map's iterator then visits too.
  for (const [target, name] of names) definitions.push([name, omit(rewrite(target), ["$schema"])]);
  return definitions.length ? { ...hoisted, $defs: Object.fromEntries(definitions) } : hoisted;
}
