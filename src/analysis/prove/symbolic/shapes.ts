import { type Ast, asCall, bindingOf, freeNames, mapChildren } from "../../../workflow/expressions/ast.js";
import { FUNCTIONS } from "../../../workflow/expressions/functions.js";
import { toProgram } from "../../../workflow/expressions/program.js";
import type { Value } from "../../../workflow/expressions/values.js";
import { compileExpression, walk } from "../../../workflow/index.js";
import {
  ANY,
  BOOLEAN,
  type Domain,
  EXOTIC,
  FAILS,
  finite,
  isWithin,
  kindsNamed,
  LIST,
  MAP,
  NUMBER,
  of,
  STRING,
} from "./domain.js";
import type { Operator } from "./terms.js";

/** A node of an expression as one function of its operands, which the gate's own evaluator computes. */
interface Shape {
  readonly operator: Operator;
  readonly operands: readonly Ast[];
}

const shapes = new WeakMap<Ast, Shape>();

/** Two nodes that differ only in their operands, or in the names that their loops bind, have one operator. */
export function shapeOf(node: Ast): Shape {
  let shape = shapes.get(node);
  if (!shape) {
    const operands: Ast[] = [];
    shape = { operands, operator: operatorOf(withHoles(node, [], operands), operands.length) };
    shapes.set(node, shape);
  }
  return shape;
}

export const SIZE = shapeOf(compileExpression("size(list)").ast).operator;
export const IS_IN = shapeOf(compileExpression("item in list").ast).operator;

/** The node, with a numbered hole for each greatest part that reads none of the names in `bound`. */
function withHoles(node: Ast, bound: readonly string[], operands: Ast[]): Ast {
  const isHas = asCall(node)?.name === "has";
  const filled = mapChildren(node, (part, variable) => {
    const names = variable === undefined ? bound : [...bound, variable];
    if (names.length && part.op === "value") return part;
    if (part.op === "id" && names.includes(part.args)) return named(`_${names.lastIndexOf(part.args)}`);
    if (isHas || [...freeNames(part)].some((name) => names.includes(name))) return withHoles(part, names, operands);
    return named(`$${operands.push(part) - 1}`);
  });
  const call = bindingOf(node) ? undefined : asCall(filled);
  return call ? { ...filled, op: "call", args: [call.name, call.operands] } : filled;
}

function named(name: string): Ast {
  return { op: "id", args: name, start: 0, end: 0 };
}

function operatorOf(node: Ast, count: number): Operator {
  const program = toProgram(node, { source: "", locals: [] });
  const holes = Array.from({ length: count }, (_, index) => `$${index}`);
  const name = asCall(node)?.name ?? node.op;
  const hints = { literals: [] as Value[], fields: [] as string[] };
  walk(node, (part) => {
    if (part.op === "value") hints.literals.push(part.args);
    if (part.op === "." || part.op === ".?") hints.fields.push(part.args[1]);
  });
  return {
    name: JSON.stringify(node, ["op", "args", "isStrict"]),
    compute: (operands) => program(Object.fromEntries(holes.map((hole, index) => [hole, operands[index]])), []),
    gives: (operands) => rangeOf(name, operands),
    isLenient: bindingOf(node) !== undefined || name === "or" || name === "orValue",
    hints,
  };
}

const ARITHMETIC: Readonly<Record<string, (left: number, right: number) => number>> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
};

const OTHER_KINDS: Readonly<Record<string, number>> = {
  all: BOOLEAN,
  exists: BOOLEAN,
  exists_one: BOOLEAN,
  has: BOOLEAN,
  filter: LIST,
  "%": NUMBER,
};

function rangeOf(name: string, operands: readonly Domain[]): Domain {
  const [left = of(ANY), right = of(ANY)] = operands;
  if (Object.hasOwn(ARITHMETIC, name)) return arithmeticRange(name, left, right);
  if (name === "-_") return arithmeticRange("-", of(NUMBER, 0, 0), left);
  if (name === "in") return of(BOOLEAN | (right.kinds === LIST && !(left.kinds & FAILS) ? 0 : FAILS));
  if (name === "size")
    return of(NUMBER | (isWithin(left, STRING | LIST | MAP) ? 0 : FAILS), 0, Number.MAX_SAFE_INTEGER);
  if ((name === "min" || name === "max") && operands.length > 1) return extremeRange(Math[name], operands);

  const overloads = FUNCTIONS.get(name);
  const kinds = overloads?.reduce((sum, { gives }) => sum | kindsNamed(gives), 0) ?? OTHER_KINDS[name] ?? ANY;
  return of(kinds | FAILS);
}

/** Rounding keeps order, so the ends of the result come from the ends of the operands. */
function arithmeticRange(name: string, left: Domain, right: Domain): Domain {
  const joinable = name === "+" ? left.kinds & right.kinds & (STRING | LIST) : 0;
  const others = joinable | ((left.kinds | right.kinds) & EXOTIC);
  if (!(left.kinds & right.kinds & NUMBER)) return of(others | FAILS);

  const apply = ARITHMETIC[name] ?? (() => Number.NaN);
  const ends = [left.least, left.most].flatMap((a) => [apply(a, right.least), apply(a, right.most)]);
  const mayDivideByZero = name === "/" && right.least <= 0 && right.most >= 0;
  if (mayDivideByZero || ends.some(Number.isNaN)) return finite(NUMBER | others | FAILS);

  const isSafe =
    (left.kinds | right.kinds) === NUMBER && ends.every(Number.isFinite) && !mayOverflow(name, left, right);
  const clamp = (end: number) => Math.min(Math.max(end, -Number.MAX_VALUE), Number.MAX_VALUE);
  return of(NUMBER | others | (isSafe ? 0 : FAILS), clamp(Math.min(...ends)), clamp(Math.max(...ends)));
}

/** Whether two whole numbers in these ranges can give one beyond 2^53, where not every whole number is exact. */
function mayOverflow(name: string, left: Domain, right: Domain): boolean {
  if (name === "/") return false;
  const wholeEnds = ({ least, most }: Domain) =>
    [least, most].map((end) =>
      BigInt(Math.trunc(Math.min(Math.max(end, -Number.MAX_SAFE_INTEGER), Number.MAX_SAFE_INTEGER))),
    );
  const apply = (a: bigint, b: bigint) => (name === "*" ? a * b : a + (name === "+" ? b : -b));
  return wholeEnds(left).some((a) =>
    wholeEnds(right).some((b) => apply(a, b) > 2n ** 53n || apply(a, b) < -(2n ** 53n)),
  );
}

function extremeRange(pick: (...values: number[]) => number, operands: readonly Domain[]): Domain {
  if (!operands.some((operand) => isWithin(operand, NUMBER | FAILS))) return of(ANY);
  const isSafe = operands.every(({ kinds }) => kinds === NUMBER);
  const [least, most] = [pick(...operands.map((one) => one.least)), pick(...operands.map((one) => one.most))];
  return of(NUMBER | (isSafe ? 0 : FAILS), least, most);
}
