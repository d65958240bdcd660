import { getEntry } from "../../common/json.js";
import type { BinaryOperator } from "./ast.js";
import { EvaluationError, ShapeError } from "./errors.js";
import { timestampAt } from "./time.js";
import {
  compare,
  Duration,
  describe,
  equals,
  finite,
  INT64_LIMIT,
  isMap,
  nanosOf,
  toKey,
  type Value,
} from "./values.js";

export const BINARY: Record<BinaryOperator, (left: Value, right: Value) => Value> = {
  "==": equals,
  "!=": (left, right) => !equals(left, right),
  "<": (left, right) => compare(left, right) < 0,
  "<=": (left, right) => compare(left, right) <= 0,
  ">": (left, right) => compare(left, right) > 0,
  ">=": (left, right) => compare(left, right) >= 0,
  in: isIn,
  "+": add,
  "-": subtract,
  "*": arithmetic("*", (left, right) => calculate(left, "*", right)),
  "/": arithmetic("/", (left, right) => left / divisor(right)),
  "%": arithmetic("%", (left, right) => left % divisor(right)),
};

/** Whole numbers give the exact result or an error, since a rounded total could slip under a limit. */
export function calculate(left: number, operator: "+" | "*", right: number): number {
  const result = finite(operator === "+" ? left + right : left * right);
  if (Number.isSafeInteger(result) || !Number.isSafeInteger(left) || !Number.isSafeInteger(right)) return result;
  const exact = operator === "+" ? BigInt(left) + BigInt(right) : BigInt(left) * BigInt(right);
  if (BigInt(result) === exact && Math.abs(result) < INT64_LIMIT) return result;
  throw new EvaluationError("the result overflows: it is too large a whole number to hold exactly");
}

function mismatch(left: Value, operator: string, right: Value): never {
  throw new EvaluationError(`can't apply ${operator} to ${describe(left)} and ${describe(right)}`);
}

function arithmetic(operator: string, apply: (left: number, right: number) => number) {
  return (left: Value, right: Value) =>
    typeof left === "number" && typeof right === "number"
      ? finite(apply(left, right))
      : mismatch(left, operator, right);
}

function divisor(value: number): number {
  if (value === 0) throw new EvaluationError("division by zero");
  return value;
}

function isIn(element: Value, collection: Value): boolean {
  if (Array.isArray(collection)) return collection.some((other) => equals(element, other));
  if (isMap(collection)) return Object.hasOwn(collection, toKey(element));
  throw new ShapeError(`can't apply in to ${describe(element)} and ${describe(collection)}`);
}

function add(left: Value, right: Value): Value {
  if (typeof left === "number" && typeof right === "number") return calculate(left, "+", right);
  if (typeof left === "string" && typeof right === "string") return left + right;
  if (Array.isArray(left) && Array.isArray(right)) return left.concat(right);
  if (left instanceof Duration && right instanceof Duration) return new Duration(left.ns + right.ns);
  if (left instanceof Date && right instanceof Duration) return timestampAt(nanosOf(left) + right.ns);
  if (left instanceof Duration && right instanceof Date) return timestampAt(nanosOf(right) + left.ns);
  return mismatch(left, "+", right);
}

function subtract(left: Value, right: Value): Value {
  if (typeof left === "number" && typeof right === "number") return calculate(left, "+", -right);
  if (left instanceof Date && right instanceof Date) return new Duration(nanosOf(left) - nanosOf(right));
  if (left instanceof Date && right instanceof Duration) return timestampAt(nanosOf(left) - right.ns);
  if (left instanceof Duration && right instanceof Duration) return new Duration(left.ns - right.ns);
  return mismatch(left, "-", right);
}

export function negate(value: Value): Value {
  if (typeof value === "number") return finite(-value);
  if (value instanceof Duration) return new Duration(-value.ns);
  throw new EvaluationError(`can't negate ${describe(value)}`);
}

/** The element or entry at `key`, or undefined when there is none. Nothing inherited is ever found. */
export function select(owner: Value, key: Value): Value | undefined {
  if (Array.isArray(owner) && Number.isInteger(key)) return owner[key as number];
  if (!isMap(owner)) return undefined;
  const name = toKey(key);
  return getEntry(owner, name);
}
