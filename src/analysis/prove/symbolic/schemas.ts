import { isJsonObject, type Json, type JsonObject } from "../../../common/json.js";
import type { Schema } from "../../../workflow/index.js";
import { around, BOOLEAN, beside, type Domain, FAILS, JSON_VALUE, kindsNamed, MAP, meet, NULL, of } from "./domain.js";
import type { Branch } from "./facts.js";
import { fieldOf } from "./interpreter.js";
import { strict } from "./operators.js";
import type { Operator, Term } from "./terms.js";

const operators = new WeakMap<Schema, Operator>();
const DEEPEST = 4;

/** Whether a value fits the schema. */
export function fitting(schema: Schema): Operator {
  let operator = operators.get(schema);
  if (!operator) {
    operator = {
      name: `fits${JSON.stringify(schema.json)}`,
      schema: schema.json,
      compute: strict((value) => schema.problems(value as Json).length === 0),
      gives: () => of(BOOLEAN),
    };
    operators.set(schema, operator);
  }
  return operator;
}

/** Adds what the plainest keywords say of a value that fits. To pass over a keyword only leaves more possible. */
export function assumeFit(branch: Branch, term: Term, schema: JsonObject, isPresent = true, depth = 0): void {
  const domain = allowedBy(schema);
  branch.assume(term, isPresent ? domain : { ...domain, kinds: domain.kinds | FAILS });

  const { properties, required } = schema;
  if (depth >= DEEPEST || !isJsonObject(properties)) return;
  for (const [name, property] of Object.entries(properties)) {
    // Ajv passes over a property of this name.
    if (!isJsonObject(property) || name === "__proto__") continue;
    const isRequired = isPresent && domain.kinds === MAP && Array.isArray(required) && required.includes(name);
    assumeFit(branch, fieldOf(branch, term, branch.terms.constant(name)), property, isRequired, depth + 1);
  }
}

function allowedBy(schema: JsonObject): Domain {
  const types = [schema.type ?? []].flat().map(String);
  const kinds = types.reduce((sum, type) => sum | kindsNamed(type), 0) || JSON_VALUE;
  const bound = (key: string, none: number, direction?: 1 | -1) => {
    const value = schema[key];
    if (typeof value !== "number" || !Number.isFinite(value)) return none;
    return direction ? beside(value, direction) : value;
  };
  const range = of(
    kinds | (schema.nullable ? NULL : 0),
    Math.max(bound("minimum", -Infinity), bound("exclusiveMinimum", -Infinity, 1)),
    Math.min(bound("maximum", Infinity), bound("exclusiveMaximum", Infinity, -1)),
  );
  const values = schema.const === undefined ? schema.enum : [schema.const];
  return Array.isArray(values) ? meet(range, around(values)) : range;
}
