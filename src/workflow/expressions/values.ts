import { type Json, type JsonObject, setEntry } from "../../common/json.js";
import { EvaluationError } from "./errors.js";

export const NS_PER_MS = 1_000_000n;
/** Ten thousand years, so that any two timestamps have a difference. */
const LONGEST_NS = 315_576_000_000_000n * NS_PER_MS;

export class Duration {
  constructor(readonly ns: bigint) {
    if (ns > LONGEST_NS || ns < -LONGEST_NS) throw new EvaluationError("the duration is out of range");
  }
}

/** A time that may be finer than a millisecond. Its `Date` is that time rounded down. */
export class Timestamp extends Date {
  constructor(readonly ns: bigint) {
    super(Number(ns / NS_PER_MS) - Number(ns % NS_PER_MS < 0));
  }
}

export function nanosOf(time: Date | Duration): bigint {
  return "ns" in time ? time.ns : BigInt(time.getTime()) * NS_PER_MS;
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

export const INT64_LIMIT = 2 ** 63;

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
  if (typeof left === "string" && typeof right === "string") return compareText(left, right);
  if (typeof left === "boolean" && typeof right === "boolean") return Number(left) - Number(right);
  if (left instanceof Date && right instanceof Date) return Number(nanosOf(left) - nanosOf(right));
  if (left instanceof Duration && right instanceof Duration) return Number(left.ns - right.ns);
  throw new EvaluationError(`can't compare ${describe(left)} with ${describe(right)}`);
}

/** By code points. JavaScript's own order, by UTF-16 units, puts an emoji before U+E000. */
function compareText(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left[index] === right[index]) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

/** Milliseconds are always written, and finer digits where there are any. */
export function formatTimestamp(time: Date): string {
  const finer = String(nanosOf(time) - BigInt(time.getTime()) * NS_PER_MS).padStart(6, "0");
  return time.toISOString().replace("Z", `${finer.replace(/(000)+$/, "")}Z`);
}

function formatDuration({ ns }: Duration): string {
  const digits = String(ns < 0 ? -ns : ns).padStart(10, "0");
  return `${ns < 0 ? "-" : ""}${digits.slice(0, -9)}${`.${digits.slice(-9)}`.replace(/\.?0*$/, "")}s`;
}

export function toJson(value: Value): Json {
  if (typeof value === "number") return finite(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Date) return formatTimestamp(value);
  if (value instanceof Duration) return formatDuration(value);
  if (value instanceof Optional) return toJson(value.value ?? null);
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) setEntry(copy, key, toJson(value[key] as Value));
  return copy;
}
