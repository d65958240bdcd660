import { expect, test } from "vitest";
import { Schema } from "./index.js";

test("problems name the place and the cure, and the value is left alone", () => {
  const schema = new Schema({
    properties: {
      files: { items: { type: "string" } },
      mode: { enum: ["a", "b"] },
      to: { format: "email" },
      n: { default: 1 },
    },
    required: ["constructor"],
  });
  const value = { files: [1], mode: "c", to: "x" };
  expect(schema.problems(value)).toEqual([
    "constructor is required",
    "files[0] must be a string",
    'mode must be one of "a", "b"',
    'to must match format "email"',
  ]);
  expect(value).toEqual({ files: [1], mode: "c", to: "x" });
});

test.each([
  { $schema: "http://json-schema.org/draft-07/schema#", $id: "same", items: [{ type: "string" }] },
  { $schema: "https://json-schema.org/draft/2020-12/schema", $id: "same", prefixItems: [{ type: "string" }] },
  { items: [{ type: "string", format: "odd", odd: 1, id: "x" }], $async: true },
])("an upstream's schema is enforced in its own dialect: %j", (json) => {
  expect(new Schema(json).problems(["a"])).toEqual([]);
  expect(new Schema(json).problems([1])).toEqual(["[0] must be a string"]);
});

test("nothing fits a schema that does not compile", () => {
  expect(new Schema({ $ref: "#/nowhere" }).problems({})).toEqual([expect.stringContaining("can't be used")]);
});

test("patterns don't backtrack, and may still look ahead", () => {
  const schema = new Schema({ prefixItems: [{ pattern: "^(a+)+$" }, { pattern: "^(?!x)" }] });
  expect(schema.problems([`${"a".repeat(999)}!`, "x"])).toHaveLength(2);
  expect(schema.problems(["a", "y"])).toEqual([]);
});

test("a long list of problems is cut", () => {
  expect(new Schema({ items: { type: "string" } }).problems(Array(50).fill(0)).slice(10)).toEqual(["and 40 more"]);
});

const NAME = "^(?!-)([a-z0-9]+-?)+$";
const HOSTILE = `${"a".repeat(40)}!`;

test.each([
  [{ pattern: NAME }, HOSTILE, "must match pattern"],
  [{ pattern: "^(a+)+\\1$" }, HOSTILE.replace("!", "\n!"), "takes too long"],
  [{ pattern: "^(?=(a+)+$)" }, HOSTILE, "takes too long"],
  [{ propertyNames: { pattern: NAME } }, { [HOSTILE]: 1 }, "must match pattern"],
  [{ patternProperties: { [NAME]: {} }, additionalProperties: false }, { [HOSTILE]: 1 }, "is not allowed"],
  [{ maxItems: 10, uniqueItems: true }, Array.from({ length: 50_000 }, (_, id) => ({ id })), "more than 10 items"],
  [{ uniqueItems: true }, Array.from({ length: 50_001 }, (_, id) => ({ id: id % 50_000 })), "duplicate items"],
])("a value that is costly to check against %j is refused", (json, value, problem) => {
  expect(new Schema(json).problems(value)[0]).toContain(problem);
});

test.each([
  [{ pattern: NAME }, "a-b", "-a"],
  [{ pattern: "^(?=.*[)(])(?<!x)(?<q>['\"])[^\\]]+\\k<q>$" }, "'(a'", "'(a\""],
  [{ pattern: "^(?!(?:a|b)(c))(?:\\w)+$" }, "ab", "ac"],
  [
    { uniqueItems: true },
    [1, "1", [1], null, "null"],
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ],
  ],
  [{ contains: { type: "string" }, minContains: 2 }, [1, "a", "b"], [1, "a"]],
  [{ contains: { type: "string" } }, [1, "a"], [1]],
])("%j keeps its meaning", (json, fitting, misfitting) => {
  expect(new Schema(json).problems(fitting)).toEqual([]);
  expect(new Schema(json).problems(misfitting)).toHaveLength(1);
});

test("a large value is checked only up to its first problem", () => {
  const numbers = Array(100_000).fill(0);
  expect(new Schema({ items: { type: "string" } }).problems(numbers)).toEqual(["[0] must be a string"]);
  expect(new Schema({ contains: { type: "string" } }).problems(numbers)).toHaveLength(1);
});
