import { Ajv, type CodeKeywordDefinition, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import stableStringify from "safe-stable-stringify";
import type { Json, JsonObject } from "../../common/json.js";
import { compileSchemaPattern } from "./patterns.js";

const OPTIONS: Options = {
  strict: false,
  logger: false,
  ownProperties: true,
  // Compiling the meta-schema costs more than all of a workflow's own schemas.
  meta: false,
  validateSchema: false,
  // Else a definition is compiled again for each use.
  inlineRefs: false,
  // Else 19.99 is not a multiple of 0.01.
  multipleOfPrecision: 6,
  code: { regExp: Object.assign((pattern: string) => compileSchemaPattern(pattern), { code: "re2js" }) },
};

export function isDraft07({ $schema }: JsonObject): boolean {
  return typeof $schema === "string" && /draft-0\d/.test($schema);
}

/** Each schema has its own Ajv, so that two with one `$id` never meet and a dropped one is freed. */
export function compileValidator(json: JsonObject, allErrors: boolean): ValidateFunction {
  // With `$async`, Ajv would answer with a promise, which would pass for a yes.
  const { $schema, $async: _, ...schema } = json;
  const compileAs = (Dialect: typeof Ajv) =>
    withBoundedKeywords(new Dialect({ ...OPTIONS, allErrors })).compile(schema);
  if (isDraft07(json)) return compileAs(Ajv);
  try {
    return compileAs(Ajv2020);
  } catch (error) {
    if ($schema !== undefined) throw error;
    // MCP's default is 2020-12, but older servers write draft-07 tuples without saying so.
    return compileAs(Ajv);
  }
}

/** Ajv's `uniqueItems` compares every pair, and its `contains` keeps an error for every element that it passes. */
function withBoundedKeywords(ajv: Ajv): Ajv {
  formats.default(ajv);
  const contains = ajv.getKeyword("contains") as CodeKeywordDefinition;
  ajv.removeKeyword("id").removeKeyword("contains").removeKeyword("uniqueItems");
  ajv.addKeyword({
    ...contains,
    before: ajv.getKeyword("unevaluatedItems") ? "unevaluatedItems" : undefined,
    code(context) {
      const checkElement = context.subschema.bind(context);
      context.subschema = (...args) => {
        const checked = checkElement(...args);
        context.reset();
        return checked;
      };
      contains.code(context);
    },
  });
  return ajv.addKeyword({
    keyword: "uniqueItems",
    type: "array",
    schemaType: "boolean",
    errors: false,
    error: { message: "must not have duplicate items" },
    validate: (isAsked: boolean, items: Json[]) => !isAsked || areUnique(items),
  });
}

function areUnique(items: readonly Json[]): boolean {
  const seen = new Set<unknown>();
  return items.every((item, index) => seen.add(typeof item === "number" ? item : stableStringify(item)).size > index);
}
