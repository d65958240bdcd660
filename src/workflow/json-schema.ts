import type { ErrorObject, ValidateFunction } from "ajv";
import { messageOf } from "../common/errors.js";
import { fitsIn, isJsonObject, type Json, type JsonObject } from "../common/json.js";
import { formatPath, type Path } from "./findings.js";
import { splitPointer } from "./schemas/references.js";
import { withinTime } from "./schemas/time-limit.js";
import { compileValidator } from "./schemas/validator.js";

export { isDraft07 } from "./schemas/validator.js";

const MOST_PROBLEMS = 10;
/** A larger value is checked only up to its first problem, since each problem takes memory. */
const SMALL_BYTES = 16 * 1024;
/** With these keywords, the time that a check takes is not bounded by the size of the value. */
const MAY_BE_SLOW = /"(?:pattern|patternProperties|format|\$ref)":/;
const TIME_LIMIT_MS = 250;
const BYTES_PER_FURTHER_MS = 8192;

/** A JSON Schema, draft-07 or 2020-12, that is compiled when first used. */
export class Schema {
  readonly json: JsonObject;
  readonly #validators = new Map<boolean, ValidateFunction>();
  #mayBeSlow: boolean | undefined;

  constructor(json: JsonObject) {
    this.json = json;
  }

  /** Why the schema can't be used, if it can't. This compiles it. */
  flaw(): string | undefined {
    try {
      this.#validator(true);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** What is wrong with `value`, in words that its sender can act on. Nothing fits a schema that can't be used. */
  problems(value: Json): string[] {
    let errors: ErrorObject[] | undefined;
    try {
      errors = this.#errors(value);
    } catch (error) {
      return [`the schema can't be used: ${messageOf(error)}`];
    }
    if (!errors) return ["the value takes too long to check against the schema, so send a shorter or simpler one"];
    const problems = [...new Set(errors.slice(0, MOST_PROBLEMS).map((error) => explain(error, value)))];
    return errors.length > MOST_PROBLEMS ? [...problems, `and ${errors.length - MOST_PROBLEMS} more`] : problems;
  }

  /** Undefined when the time ran out. */
  #errors(value: Json): ErrorObject[] | undefined {
    const isSmall = fitsIn(SMALL_BYTES, value);
    const validate = this.#validator(isSmall);
    this.#mayBeSlow ??= MAY_BE_SLOW.test(JSON.stringify(this.json));
    const limitMs = () => TIME_LIMIT_MS + (isSmall ? 0 : JSON.stringify(value).length / BYTES_PER_FURTHER_MS);
    const fits = this.#mayBeSlow ? withinTime(limitMs(), () => validate(value)) : validate(value);
    if (fits === undefined) {
      // A pattern that was interrupted may have left its caches half written.
      this.#validators.clear();
      return undefined;
    }
    const errors = validate.errors ?? [];
    validate.errors = null;
    return errors;
  }

  #validator(allErrors: boolean): ValidateFunction {
    const validate = this.#validators.get(allErrors) ?? compileValidator(this.json, allErrors);
    this.#validators.set(allErrors, validate);
    return validate;
  }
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
