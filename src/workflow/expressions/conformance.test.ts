import { isDeepStrictEqual } from "node:util";
import { tests } from "@bufbuild/cel-spec/testdata/conformance.js";
import { expect, test } from "vitest";
import { CompileError } from "./errors.js";
import { compileExpression, EvaluationError } from "./index.js";

const FAILS = Symbol("fails");

/** The suite's value as JSON. One that JSON lacks stays as it is, and so equals no result. */
function fromSuite(value) {
  const [[kind, content]] = Object.entries(value);
  if (kind === "listValue") return (content.values ?? []).map(fromSuite);
  if (kind === "mapValue")
    return Object.fromEntries((content.entries ?? []).map((entry) => [fromSuite(entry.key), fromSuite(entry.value)]));
  if (kind === "nullValue") return null;
  if (/^(int64|uint64|double)/.test(kind)) return Number(content) + 0;
  return kind === "stringValue" || kind === "boolValue" ? content : value;
}

function run(file, original) {
  const {
    name,
    expr,
    bindings = {},
    evalError,
    value = original.typedResult?.result ?? { boolValue: true },
  } = original;
  const scope = Object.fromEntries(Object.entries(bindings).map(([key, bound]) => [key, fromSuite(bound.value)]));
  const result = { file, name, expr, original, wanted: evalError ? FAILS : fromSuite(value), got: FAILS, message: "" };
  try {
    return { ...result, got: compileExpression(expr).evaluate(scope) };
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    return { ...result, message: error.message, isRefused: error instanceof CompileError };
  }
}

const results = tests.suites
  .flatMap((file) => (file.suites ?? []).flatMap((part) => (part.tests ?? []).map((one) => [file.name, one.original])))
  // These ask only for the type that a checker deduces, and have no value to compare.
  .filter(([, { checkOnly, typedResult }]) => !checkOnly && (!typedResult || typedResult.result))
  .map(([file, original]) => run(file, original));
const differing = results.filter(({ wanted, got }) => !isDeepStrictEqual(wanted, got));

const TYPE_NAMES = {
  bool: "boolean",
  int: "number",
  uint: "number",
  double: "number",
  null_type: "null",
  "google.protobuf.Timestamp": "timestamp",
  "google.protobuf.Duration": "duration",
};
const ABSENT_FUNCTION = /^there is no function|^(all|exists|replace)\(\) has the wrong arguments/;
const ABSENT_SYNTAX = /\.`|[[{] ?\?|(^|\s)\.\d|cel\.iterVar/;

/** The rows of "Differences from CEL" in docs/workflow.md. A case that gives another value is named, with that value. */
const DIFFERENCES = {
  "only JSON": ({ original, expr, message, isRefused }) =>
    /objectValue|bytesValue|enumValue/.test(JSON.stringify(original.bindings ?? {})) ||
    (message !== "" && /google\.protobuf|TestAllTypes|Enum/.test(expr)) ||
    (isRefused && /\w\{|\bb[r]?['"]/i.test(expr)),
  "one kind of number": ({ name, got, message }) =>
    /too large for a JSON number|division by zero|not a finite number/.test(message) ||
    got ===
      {
        eq_diff: true,
        neq_diff: false,
        mod_not_support: 3.5,
        unary_minus_no_overload: -42,
        negative_no_overload: -5,
        uint64_overflow_negative: -1,
      }[name],
  "keys are text": ({ name, got, message }) =>
    (name === "map_key_float" && got === 5) || message === "can't apply % to a string and a number",
  "types are text": ({ wanted, got, message }) =>
    (wanted?.typeValue && got === (TYPE_NAMES[wanted.typeValue] ?? wanted.typeValue)) ||
    /^(bool|u?int|double|string|bytes|list|map|type|null_type|optional_type) has no value/.test(message),
  "null has no fields": ({ name, got }) => name === "map_null_entry_no_such_key" && got === false,
  "longer durations": ({ name, got }) => name.startsWith("sub_time_duration_") && /^-?315537897599s$/.test(got),
  "no namespaces": ({ original }) => Object.keys(original.bindings ?? {}).some((name) => name.includes(".")),
  "fewer functions and forms": ({ expr, message, isRefused }) =>
    isRefused && (ABSENT_FUNCTION.test(message) || ABSENT_SYNTAX.test(expr)),
};

test("each case of CEL's conformance suite passes, or falls under a stated difference", () => {
  const unexplained = differing.filter((result) => !Object.values(DIFFERENCES).some((covers) => covers(result)));
  expect(unexplained.map(({ file, name, expr, got, message }) => ({ file, name, expr, got, message }))).toEqual([]);
  // A function that went missing would count as a stated difference.
  expect(results.length - differing.length).toBeGreaterThanOrEqual(1070);
});

test.each(Object.entries(DIFFERENCES))("the suite still shows the difference: %s", (_, covers) => {
  expect(differing.some(covers)).toBe(true);
});
