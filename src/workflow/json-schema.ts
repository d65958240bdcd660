import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { messageOf } from "../common/errors.js";
import { isJsonObject, type Json, type JsonObject } from "../common/json.js";
import { re2 } from "../common/re2.js";
import { formatPath, type Path } from "./findings.js";

const MOST_PROBLEMS = 10;

/** Linear time wherever RE2 can express the pattern; look-around and back-references need JavaScript's engine. */
export function compileSchemaPattern(pattern: string): { test(text: string): boolean; toString(): string } {
  try {
    const linear = re2().compile(re2().translateRegExp(pattern));
    // Ajv tells patterns apart by their text.
    return { test: (text) => linear.test(text), toString: () => pattern };
  } catch {
    return new RegExp(pattern, /\\[pP]\{|\\u\{/.test(pattern) ? "u" : "");
  }
}

const OPTIONS: Options = {
  allErrors: true,
  strict: false,
  logger: false,
  ownProperties: true,
  // Compiling the meta-schema costs more than all of a workflow's own schemas.
  meta: false,
  validateSchema: false,
  // Else 19.99 is not a multiple of 0.01.
  multipleOfPrecision: 6,
  code: { regExp: Object.assign((pattern: string) => compileSchemaPattern(pattern), { code: "re2js" }) },
};

/** A JSON Schema, draft-07 or 2020-12, that is compiled when first used. */
export class Schema {
  readonly json: JsonObject;
  #validate: ValidateFunction | undefined;

  constructor(json: JsonObject) {
    this.json = json;
  }

  /** Why the schema can't be used, if it can't. This compiles it. */
  flaw(): string | undefined {
    try {
      this.#validate ??= compile(this.json);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** What is wrong with `value`, in words that its sender can act on. Nothing fits a schema that can't be used. */
  problems(value: Json): string[] {
    try {
      this.#validate ??= compile(this.json);
      if (this.#validate(value)) return [];
    } catch (error) {
      return [`the schema can't be used: ${messageOf(error)}`];
    }
    const errors = this.#validate.errors ?? [];
    this.#validate.errors = null;
    const problems = [...new Set(errors.slice(0, MOST_PROBLEMS).map((error) => explain(error, value)))];
    return errors.length > MOST_PROBLEMS ? [...problems, `and ${errors.length - MOST_PROBLEMS} more`] : problems;
  }
}

export function isDraft07({ $schema }: JsonObject): boolean {
  return typeof $schema === "string" && /draft-0\d/.test($schema);
}

function compile(json: JsonObject): ValidateFunction {
  // With `$async`, Ajv would answer with a promise, which would pass for a yes.
  const { $schema, $async: _, ...schema } = json;
  if (isDraft07(json)) return compileWith(new Ajv(OPTIONS), schema);
  try {
    return compileWith(new Ajv2020(OPTIONS), schema);
  } catch (error) {
    if ($schema !== undefined) throw error;
    // MCP's default is 2020-12, but older servers write draft-07 tuples without saying so.
    return compileWith(new Ajv(OPTIONS), schema);
  }
}

/** Each schema has its own Ajv, so that two with one `$id` never meet and a dropped one is freed. */
function compileWith(ajv: Ajv, schema: JsonObject): ValidateFunction {
  formats.default(ajv);
  return ajv.removeKeyword("id").compile(schema);
}

function explain({ instancePath, keyword, params, message }: ErrorObject, value: Json): string {
  const path = pathOf(instancePath, value);
  const subject = (...keys: string[]) => formatPath([...path, ...keys]) || "the value";
  switch (keyword) {
    case "required":
      return `${subject(params.missingProperty)} is required`;
    case "additionalProperties":
    case "unevaluatedProperties":
      return `${subject(params.additionalProperty ?? params.unevaluatedProperty)} is not allowed`;
    case "false schema":
      return `${subject()} is not allowed`;
    case "type":
      return `${subject()} must be ${[params.type].flat().map(withArticle).join(" or ")}`;
    case "enum":
      return `${subject()} must be one of ${params.allowedValues.map((one: Json) => JSON.stringify(one)).join(", ")}`;
    case "const":
      return `${subject()} must be ${JSON.stringify(params.allowedValue)}`;
    default:
      return `${subject()} ${message?.replace("NOT", "not")}`;
  }
}

function withArticle(type: string): string {
  if (type === "null") return type;
  return `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`;
}

export function splitPointer(pointer: string): string[] {
  const [, ...keys] = pointer.split("/");
  return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** A pointer does not tell an index from a key, so the value is asked. */
function pathOf(pointer: string, value: Json): Path {
  let part: Json | undefined = value;
  return splitPointer(pointer).map((key) => {
    const owner = part;
    if (Array.isArray(owner)) part = owner[Number(key)];
    else if (isJsonObject(owner)) part = owner[key];
    return Array.isArray(owner) ? Number(key) : key;
  });
}
