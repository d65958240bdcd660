import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import { Schema } from "../../workflow/index.js";
import type { Evaluator } from "../gate.js";
import { shorten } from "../reply.js";

const COMBINATORS = ["allOf", "anyOf", "oneOf"] as const;
const MOST_UNKNOWN_NAMES_SHOWN = 5;

/** What a caller may give to one tool. */
export class Arguments {
  /** The schema to advertise: bound names have left it, and it says so when it is closed. */
  readonly schema: JsonObject;
  readonly #validator: Schema;
  readonly #declared: ReadonlySet<string>;
  readonly #reserved: ReadonlySet<string>;
  readonly #isOpen: boolean;

  constructor(source: JsonObject, bound: readonly string[]) {
    const whole = withRootInlined(source);
    const parts = partsOf(whole);
    const declared = parts.flatMap(({ properties }) => (isJsonObject(properties) ? Object.keys(properties) : []));
    this.#isOpen = declared.length ? parts.some(allowsMore) : whole.additionalProperties !== false || allowsMore(whole);
    this.#declared = new Set(declared.filter((name) => !bound.includes(name)));
    this.#reserved = new Set([...declared, ...bound].map(foldCase));

    const unbound: JsonObject = { type: "object", ...without(whole, bound) };
    this.#validator = new Schema(unbound);
    const saysClosed = !this.#isOpen && parts.length === 1;
    this.schema = saysClosed ? { properties: {}, ...unbound, additionalProperties: false } : unbound;
  }

  problems(evaluator: Evaluator, args: JsonObject): string[] {
    // A bound name gets the same words as an unknown one, so that a refusal does not give it away.
    const unknown = Object.keys(args).filter(
      (name) => !this.#declared.has(name) && (!this.#isOpen || this.#reserved.has(foldCase(name))),
    );
    if (!unknown.length) return evaluator.problems(this.#validator, args);

    const names = unknown.slice(0, MOST_UNKNOWN_NAMES_SHOWN).map((name) => JSON.stringify(shorten(name, 80)));
    const takes = this.#declared.size ? `it takes ${[...this.#declared].join(", ")}` : "leave that out";
    return [`it has no argument ${names.join(", ")}`, this.#isOpen || this.#declared.size ? takes : "it takes none"];
  }
}

/** Some upstreams match names in any letter case, by Unicode's rules, under which `ſ` is an `s`. */
function foldCase(name: string): string {
  return name.toUpperCase().toLowerCase();
}

function allowsMore({ additionalProperties, patternProperties, unevaluatedProperties }: JsonObject): boolean {
  return Boolean(additionalProperties || patternProperties || unevaluatedProperties);
}

/** The schema and the branches that describe the same object. */
function partsOf(schema: JsonObject): JsonObject[] {
  return [schema, ...COMBINATORS.flatMap((keyword) => branchesOf(schema, keyword).flatMap(partsOf))];
}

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

function without(schema: JsonObject, names: readonly string[]): JsonObject {
  if (!names.length) return schema;
  const rest = mapBranches(schema, (branch) => without(branch, names));
  const { properties, required } = schema;
  if (isJsonObject(properties)) {
    rest.properties = Object.fromEntries(Object.entries(properties).filter(([name]) => !names.includes(name)));
  }
  if (Array.isArray(required)) rest.required = required.filter((name) => !names.includes(String(name)));
  return rest;
}

/** Generators often put the whole object behind a `$ref`, which would hide the names that it declares. */
function withRootInlined(root: JsonObject): JsonObject {
  const inline = (schema: JsonObject, seen: readonly Json[]): JsonObject => {
    const { $ref, ...rest } = schema;
    const target = typeof $ref === "string" && !seen.includes($ref) ? definitionIn(root, $ref) : undefined;
    if (!$ref || !target) return mapBranches(schema, (branch) => inline(branch, seen));
    // Merging would lose one of two `properties`.
    if (rest.properties) return inline({ ...rest, allOf: [{ $ref }, ...branchesOf(rest, "allOf")] }, seen);
    return inline({ ...target, ...rest }, [...seen, $ref]);
  };
  return inline(root, []);
}

function definitionIn(root: JsonObject, reference: string): JsonObject | undefined {
  const [, section = "", name = ""] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(reference) ?? [];
  const definitions = root[section];
  const target = isJsonObject(definitions) ? definitions[name] : undefined;
  return isJsonObject(target) ? target : undefined;
}
