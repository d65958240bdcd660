import type { Json } from "../../common/json.js";
import { attempt } from "../../states/scope.js";
import { fieldOf } from "../../workflow/expressions/ast.js";
import { compileAst } from "../../workflow/expressions/expression.js";
import { type Ast, compileExpression, EvaluationError, type Expression } from "../../workflow/index.js";
import { outcomesOf, type Possible } from "./values.js";

/** The assumption that a condition comes out true, or false. A condition that fails to evaluate does neither. */
export interface Premise {
  readonly that: Expression;
  readonly is: boolean;
}

export const holds = (that: Expression): Premise => ({ that, is: true });
export const fails = (that: Expression): Premise => ({ that, is: false });

/** A premise with no `&&`, `||`, `!` or `?:` at its top. */
interface Literal {
  readonly ast: Ast;
  readonly source: string;
  readonly is: boolean;
}

/** The search gives up after looking at this many parts of conditions, and then reports nothing. */
const EFFORT = 2000;

/** False only when the premises surely can't all be met at once, given the values that variables can have. */
export function canMeet(premises: readonly Premise[], possible: Possible = new Map()): boolean {
  let effort = EFFORT;
  const search = (open: readonly Literal[], settled: readonly Literal[]): boolean => {
    const [first, ...rest] = open;
    if (!first || effort-- <= 0) return true;
    const ways = waysToMeet(first);
    if (ways) return ways.some((way) => search([...way, ...rest], settled));
    return isConsistent(first, settled, possible) && search(rest, [...settled, first]);
  };
  return search(
    premises.map(({ that: { ast, source }, is }) => ({ ast, source, is })),
    [],
  );
}

function waysToMeet({ ast, source, is }: Literal): Literal[][] | undefined {
  const part = (node: Ast, wanted = is): Literal => ({ ast: node, source, is: wanted });
  if (ast.op === "!_") return [[part(ast.args, !is)]];
  if (ast.op === "!=") return [[part({ ...ast, op: "==" }, !is)]];
  if (ast.op === "&&" || ast.op === "||") {
    const sides = ast.args.map((side) => part(side));
    return (ast.op === "&&") === is ? [sides] : sides.map((side) => [side]);
  }
  if (ast.op !== "?:") return undefined;
  const [test, yes, no] = ast.args;
  return [
    [part(test, true), part(yes)],
    [part(test, false), part(no)],
  ];
}

function isConsistent(literal: Literal, settled: readonly Literal[], possible: Possible): boolean {
  if (outcomesOf(literal.ast, literal.source, possible)?.includes(literal.is) === false) return false;
  const test = testOf(literal);
  const tests = [test, ...settled.map(testOf).filter(({ key }) => key === test.key)];
  const read = fieldOf(test.subject);
  const known = read?.owner === "vars" ? possible.get(read.field) : undefined;
  return (
    (known ?? samplesAround(tests.map(({ constant }) => constant)))?.some((value) =>
      tests.every(({ passes }) => passes(value)),
    ) ?? true
  );
}

/** A literal seen as a comparison of some subject with a constant. Any other is its own subject, compared with true. */
interface Test {
  readonly subject: Ast;
  readonly key: string;
  readonly constant: Json;
  passes(value: Json): boolean;
}

const COMPARISONS = new Set(["==", "<", "<=", ">", ">=", "in"]);
const comparers = new Map<string, Expression>();
const tests = new WeakMap<Literal, Test>();

function testOf(literal: Literal): Test {
  const test = tests.get(literal) ?? readTest(literal);
  tests.set(literal, test);
  return test;
}

function readTest({ ast, source, is }: Literal): Test {
  const test = (subject: Ast, form: string, constant: Json): Test => {
    const comparer = comparers.get(form) ?? compileExpression(form);
    comparers.set(form, comparer);
    const passes = (value: Json) => attempt(() => comparer.holds({ value, constant })) === is;
    return { subject, key: keyOf(subject), constant, passes };
  };
  if (COMPARISONS.has(ast.op)) {
    const [left, right] = ast.args as readonly [Ast, Ast];
    const [first, second] = [constantOf(left, source), constantOf(right, source)];
    if (second !== undefined) return test(left, `value ${ast.op} constant`, second);
    if (first !== undefined && ast.op !== "in") return test(right, `constant ${ast.op} value`, first);
  }
  return test(ast, "value == constant", true);
}

/** Only what is written out counts, since a timestamp or a duration would turn into text here. */
function constantOf(ast: Ast, source: string): Json | undefined {
  if (!isWrittenOut(ast)) return undefined;
  const value = attempt(() => compileAst(ast, source).evaluate({}));
  return value instanceof EvaluationError ? undefined : value;
}

function isWrittenOut(ast: Ast): boolean {
  if (ast.op === "list") return ast.args.every(isWrittenOut);
  return ast.op === "-_" ? isWrittenOut(ast.args) : ast.op === "value";
}

function keyOf(ast: Ast): string {
  return JSON.stringify(ast, (name, part) => (name === "start" || name === "end" ? undefined : part));
}

const MOST_CONSTANTS = 64;

/** One value from each range that comparisons with these constants can tell apart. */
function samplesAround(constants: readonly Json[]): Json[] | undefined {
  const points = constants.flat();
  if (points.length > MOST_CONSTANTS) return undefined;
  const numbers = points.filter((point) => typeof point === "number").sort((a, b) => a - b);
  const between = numbers.map((number, index) => number / 2 + (numbers[index + 1] ?? Number.MAX_VALUE) / 2);
  const justAfter = points.filter((point) => typeof point === "string").map((text) => `${text}\0`);
  return [...constants, ...points, ...between, ...justAfter, -Number.MAX_VALUE, "", true, false, null];
}
