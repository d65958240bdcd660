import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileExpression, compileTemplate, EvaluationError } from "./index.js";

const scope = {
  vars: { n: 2, price: 1.5, list: ["a", "b", "c"], none: null, map: { a: 1 } },
  args: JSON.parse('{"amount": 10, "constructor": {"name": "x"}, "__proto__": 7}'),
  now: new Date("2025-03-01T23:30:00Z"),
};
const evaluate = (source, names = scope) => compileExpression(source).evaluate(names);

describe("an expression", () => {
  test.each([
    ["[vars.n + 1, 7 / 2, size(vars.list) * vars.price, args.amount % 3, -0]", [3, 3.5, 4.5, 1, 0]],
    ["args.amount == 10 && 10.0 == 10u && vars.n in [1, 2]", true],
    ["vars.list[size(vars.list) - vars.n]", "b"],
    ["[string(10), int(-2.7), int('12'), double('1e3'), size('a😀')]", ["10", -2, 12, 1000, 2]],
    ["{'a': [1, 'b', null], 2: true}", { a: [1, "b", null], 2: true }],
    ["[vars.none == null, vars.list == null, {'a': [1]} == {'a': [1.0]}]", [true, false, true]],
    ["[has(args.amount), has(args.toString), 'valueOf' in vars, has(vars.none.x)]", [true, false, false, false]],
    ["[args.?x.y.orValue(3), vars.list[?9], args.?amount.hasValue(), vars.?none.orValue(1)]", [3, null, true, null]],
    ["[args.constructor.name, args['__proto__'], size(args), size({}.put('__proto__', {}))]", ["x", 7, 3, 1]],
    ["[vars.map.put('b', 2), vars.map]", [{ a: 1, b: 2 }, { a: 1 }]],
    ["[[1, 2], 3, [[4]]].flatten()", [1, 2, 3, [4]]],
    ["zip([1, 2], [3, 4]).map(p, p[0] * p[1])", [3, 8]],
    ["[sum([1, 2.5]), sum([]), min(3, 1, 2), max([1, 5]), max('a', 'b')]", [3.5, 0, 1, 5, "b"]],
    [
      "[1, 2].map(x, [10, 20].map(y, y > 10, x + y) + [x])",
      [
        [21, 1],
        [22, 2],
      ],
    ],
    ["[vars.map.all(k, k == 'a'), [1, 2].exists_one(x, x > 1), cel.bind(x, 3, x * x)]", [true, true, 9]],
    ["[args.x > 1 || true, args.x > 1 && false, [0, 1].exists(x, 1 / x == 1)]", [true, false, true]],
    ["['abc'.matches('b.'), matches('abc', '^b'), 'a😀b'.substring(2), 'a😀b'.indexOf('b')]", [true, false, "b", 2]],
    ["[now + duration('1h30m'), now - timestamp('2025-03-01')]", ["2025-03-02T01:00:00.000Z", "84600s"]],
    ["[now.getHours() + 1, now.getDate('Asia/Tokyo'), now.getHours('-02:30'), now.getDayOfYear()]", [24, 2, 21, 59]],
    ["[vars.none.?x.orValue(1), vars.?none.x.orValue(2), 1700000000 * 1000000000, 1e300 * 2]", [1, 2, 1.7e18, 2e300]],
    [
      "[timestamp('2025-03-01T00:00:00.000001Z'), timestamp(1.5)]",
      ["2025-03-01T00:00:00.000001Z", "1970-01-01T00:00:01.500Z"],
    ],
    ["[timestamp(0) - duration('1ns'), string(now)]", ["1969-12-31T23:59:59.999999999Z", "2025-03-01T23:30:00Z"]],
    [
      "[duration('0'), duration('-.5s'), duration('10s'), duration('1.1h1ns')]",
      ["0s", "-0.5s", "10s", "3960.000000001s"],
    ],
    ["['\\uffff' < '😀', 'a' < 'ab', 'b' > 'ab']", [true, true, true]],
    ["type(vars.n) == int && type(vars.list) != string", true],
  ])("%s has its JSON value", (source, expected) => {
    expect(evaluate(source)).toEqual(expected);
  });

  test.each([
    ["args.x > 1 || false", 'args has no key "x"'],
    ["vars.list[-1]", "has no element -1"],
    ["vars.list.length", 'has no key "length"'],
    ["'9' < 10", "can't compare a string with a number"],
    ["vars.none < 10", "can't compare null"],
    ["1 / (vars.n - 2)", "division by zero"],
    ["1e308 * 10 > 0", "not a finite number"],
    ["9007199254740991 + 2", "overflows"],
    ["sum([9007199254740991, 2])", "overflows"],
    ["vars.list[0].?blocked.orValue(false)", `can't look for "blocked" in a string`],
    ["vars.list.?blocked.hasValue()", "in a list"],
    ["vars.?n.blocked.orValue(false)", "in a number"],
    ["vars.list[0][?0]", "in a string"],
    ["has(vars.?n.blocked)", "in a number"],
    ["{1: 'a', '1': 'b'}", "twice"],
    ["zip([1], [])", "lists of 1 and 0"],
    ["timestamp('2025-02-30')", "ISO 8601"],
    ["toString", "has no value"],
    ["sizee(1)", 'no function "sizee"'],
    ["'a'.matches('(?=a)')", "not an RE2 pattern"],
    ["9007199254740993", "too large"],
    ["1 +", "ends too soon"],
  ])("%s fails with its cause", (source, cause) => {
    expect(() => evaluate(source)).toThrow(EvaluationError);
    expect(() => evaluate(source)).toThrow(cause);
  });

  test("does not hold by being truthy", () => {
    expect(() => compileExpression("vars.n").holds(scope)).toThrow("expected true or false");
  });

  test("reads only the names that it reaches, through a chain of scopes", () => {
    const expression = compileExpression("vars.list.all(x, x != '') || costly");
    const chained = Object.create(scope, { costly: { get: () => expect.unreachable() } });
    expect([...expression.reads]).toEqual(["vars", "costly"]);
    expect(expression.holds(chained)).toBe(true);
  });

  test("answers on a pattern that would backtrack for ever", () => {
    expect(evaluate("text.matches('^(a+)+$')", { text: `${"a".repeat(5000)}!` })).toBe(false);
  });

  test("hands any JSON through unchanged, and finds it equal to its copy", () => {
    const both = compileExpression("[a, a == b, a in [b]]");
    const property = fc.property(fc.json(), (text) => {
      const result = both.evaluate({ a: JSON.parse(text), b: JSON.parse(text) });
      expect(JSON.stringify(result)).toBe(JSON.stringify([JSON.parse(text), true, true]));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test.each([
  ["${{ vars.n }}", 2],
  ["${{ vars.list }}\n", ["a", "b", "c"]],
  ["n=${{ vars.n }} ${{ vars.map }} ${{ vars.none }}", 'n=2 {"a":1} null'],
  ["${{ {'a': {'b': '}}'}}}}", { a: { b: "}}" } }],
  [{ deep: [1, "${{ '${{ 1 }}' }}"] }, { deep: [1, "${{ 1 }}"] }],
])("the template %j is filled in once", (source, expected) => {
  expect(compileTemplate(source).evaluate(scope)).toEqual(expected);
});
