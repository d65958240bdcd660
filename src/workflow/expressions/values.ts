import { type Json, type JsonObject, setEntry } from "../../common/json.js";
import { EvaluationError } from "./errors.js";

export class Duration {
  constructor(readonly ms: number) {}
}

/** What `a.?b` gives: a value that may be absent. */
export class Optional {
  constructor(readonly value: Value | undefined) {}
}

/** JSON, and the three things that exist only while an expression is evaluated. */
export type Value = null | boolean | number | string | Date | Duration | Optional | Value[] | ValueMap;
export type ValueMap = { [key: string]: Value };

export type Kind = "null" | "boolean" | "number" | "string" | "list" | "map" | "timestamp" | "duration" | "optional";

export function kindOf(value: Value): Kind {
  if (typeof value !== "object") return typeof value as Kind;
  if (value === null) return "null";
  if (Array.isArray(value)) return "list";
  if (value instanceof Date) return "timestamp";
  if (value instanceof Duration) return "duration";
  return value instanceof Optional ? "optional" : "map";
}

export function isMap(value: Value): value is ValueMap {
  return kindOf(value) === "map";
}

export function describeKind(kind: Kind): string {
  if (kind === "null") return kind;
  return kind === "optional" ? "an optional" : `a ${kind}`;
}

export function describe(value: Value): string {
  return describeKind(kindOf(value));
}

export function finite(value: number): number {
  if (Number.isFinite(value)) return value === 0 ? 0 : value;
  throw new EvaluationError("the result is not a finite number");
}

/** Keys are text, as in JSON, so `m[1]` and `m["1"]` are the same entry. */
export function toKey(value: Value): string {
  if (typeof value === "object") throw new EvaluationError(`${describe(value)} can't be the key of a map`);
  return String(value);
}

/** Values of different kinds are unequal, and that is no error. */
export function equals(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (typeof left !== "object" || typeof right !== "object" || kindOf(left) !== kindOf(right)) return false;
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((element, index) => equals(element, right[index] as Value));
  }
  if (left instanceof Optional && right instanceof Optional) {
    if (left.value === undefined || right.value === undefined) return left.value === right.value;
    return equals(left.value, right.value);
  }
  if (!isMap(left) || !isMap(right)) return compare(left, right) === 0;
  const keys = Object.keys(left);
  return (
    keys.length === Object.keys(right).length &&
    keys.every((key) => Object.hasOwn(right, key) && equals(left[key] as Value, right[key] as Value))
  );
}

/** Negative when `left` comes first. Only values of one ordered kind compare. */
export function compare(left: Value, right: Value): number {
  if (typeof left === "number" && typeof right === "number") return left - right;
  if (typeof left === "string" && typeof right === "string") return left < right ? -1 : Number(left > right);
  if (typeof left === "boolean" && typeof right === "boolean") return Number(left) - Number(right);
  if (left instanceof Date && right instanceof Date) return left.getTime() - right.getTime();
  if (left instanceof Duration && right instanceof Duration) return left.ms - right.ms;
  throw new EvaluationError(`can't compare ${describe(left)} with ${describe(right)}`);
}

export function toJson(value: Value): Json {
  if (typeof value === "number") return finite(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Duration) return `${value.ms / 1000}s`;
  if (value instanceof Optional) return toJson(value.value ?? null);
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) setEntry(copy, key, toJson(value[key] as Value));
  return copy;
}

/** How a value reads inside a text: a string as it is, anything else as JSON. */
export function toText(json: Json): string {
  return typeof json === "string" ? json : JSON.stringify(json);
}
