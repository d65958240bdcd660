import { isJsonObject, type JsonObject } from "../../common/json.js";
import {
  type Call,
  checkableSchema,
  partsOf,
  type Read,
  resolveReference,
  Schema,
  type UpstreamTool,
  withReferencesHoisted,
} from "../../workflow/index.js";
import type { Evaluator } from "../gate.js";
import { shorten } from "../reply.js";
import { foldCase, TwinFinder } from "./twins.js";

const NO_ARGUMENTS: JsonObject = { type: "object", properties: {}, additionalProperties: false };
const COMBINATORS = ["allOf", "anyOf", "oneOf"] as const;
const MOST_UNKNOWN_NAMES_SHOWN = 5;
/** Definitions that use each other can double at each level, so only this much of them is copied in. */
const MOST_INLINED_CHARACTERS = 64 * 1024;

/** What a caller may give to one tool. */
export class Arguments {
  /** The schema to advertise: bound names have left it, and it says so when it is closed. */
  readonly schema: JsonObject;
  readonly #compile: () => Schema;
  #validator: Schema | undefined;
  readonly #declared: ReadonlySet<string>;
  readonly #bound: ReadonlySet<string>;
  readonly #twins: TwinFinder;
  readonly #isOpen: boolean;

  constructor(call: Call, upstream: UpstreamTool | undefined, reads: readonly Read[]) {
    const source = call.input?.json ?? upstream?.inputSchema ?? NO_ARGUMENTS;
    const bound = Object.keys(call.with);
    // A `$ref` may point at a bound property, which is about to be taken out.
    const whole = withRootInlined(bound.length ? withReferencesHoisted(source) : source);
    const parts = partsOf(whole, whole, COMBINATORS);
    const declared = parts.flatMap(({ properties }) => (isJsonObject(properties) ? Object.keys(properties) : []));
    this.#isOpen = declared.length ? parts.some(allowsMore) : whole.additionalProperties !== false || allowsMore(whole);
    this.#declared = new Set(declared.filter((name) => !bound.includes(name)));
    this.#bound = new Set(bound.map(foldCase));
    this.#twins = new TwinFinder(call.input && upstream ? [source, upstream.inputSchema] : [source], reads);

    const unbound: JsonObject = { type: "object", ...without(whole, bound) };
    this.#compile = () => (call.input ? new Schema(unbound) : checkableSchema(unbound).schema);
    const saysClosed = !this.#isOpen && parts.length === 1;
    this.schema = saysClosed ? { properties: {}, ...unbound, additionalProperties: false } : unbound;
  }

  problems(evaluator: Evaluator, args: JsonObject): string[] {
    // A bound name gets the same words as an unknown one, so that a refusal does not give it away.
    const unknown = Object.keys(args).filter(
      (name) => !this.#declared.has(name) && (!this.#isOpen || this.#bound.has(foldCase(name))),
    );
    if (!unknown.length) {
      const twin = this.#twins.find(args);
      this.#validator ??= this.#compile();
      return twin ? [twin] : evaluator.problems(this.#validator, args);
    }

    const names = unknown.slice(0, MOST_UNKNOWN_NAMES_SHOWN).map((name) => JSON.stringify(shorten(name, 80)));
    const takes = this.#declared.size ? `it takes ${[...this.#declared].join(", ")}` : "leave that out";
    return [`it has no argument ${names.join(", ")}`, this.#isOpen || this.#declared.size ? takes : "it takes none"];
  }
}

function allowsMore({ additionalProperties, patternProperties, unevaluatedProperties }: JsonObject): boolean {
  return Boolean(additionalProperties || patternProperties || unevaluatedProperties);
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

/** Generators often put the whole object behind a `$ref`, where a bound name could not be taken out of it. */
function withRootInlined(root: JsonObject): JsonObject {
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
