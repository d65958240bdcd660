import type { RE2JS } from "re2js";
import { messageOf } from "../../common/errors.js";
import { toText } from "../../common/json.js";
import { re2 } from "../../common/re2.js";
import { EvaluationError } from "./errors.js";
import { calculate } from "./operators.js";
import { DURATION_FIELDS, fromSeconds, inZone, readDuration, readTimestamp, TIMESTAMP_FIELDS } from "./time.js";
import {
  compare,
  type Duration,
  describe,
  finite,
  formatTimestamp,
  INT64_LIMIT,
  type Kind,
  kindOf,
  Optional,
  toJson,
  toKey,
  type Value,
  type ValueMap,
} from "./values.js";
import { within } from "./within.js";

interface Types {
  any: Value;
  boolean: boolean;
  number: number;
  string: string;
  list: Value[];
  map: ValueMap;
  timestamp: Date;
  duration: Duration;
  optional: Optional;
}

interface Overload {
  readonly takes: readonly (keyof Types)[];
  readonly gives: Kind | "any";
  /** Undefined where it can't tell. That counts as false, unless the call is strict. */
  readonly apply: (...args: Value[]) => Value | undefined;
}

function overload<const Takes extends readonly (keyof Types)[]>(
  takes: Takes,
  gives: Overload["gives"],
  apply: (...args: { -readonly [Index in keyof Takes]: Types[Takes[Index]] }) => Value | undefined,
): Overload {
  return { takes, gives, apply: apply as unknown as Overload["apply"] };
}

/** Unicode's white space, from which JavaScript's differs. The look-behind keeps it linear. */
const OUTER_SPACE = /^\p{White_Space}+|(?<!\p{White_Space})\p{White_Space}+$/gu;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Every function. `a.f(b)` and `f(a, b)` are the same call. */
export const FUNCTIONS: ReadonlyMap<string, readonly Overload[]> = new Map(
  Object.entries({
    size: [
      overload(["string"], "number", countCharacters),
      overload(["list"], "number", (list) => list.length),
      overload(["map"], "number", (map) => Object.keys(map).length),
    ],
    type: [overload(["any"], "string", kindOf)],
    dyn: [overload(["any"], "any", (value) => value)],
    string: [
      overload(["timestamp"], "string", (time) => formatTimestamp(time).replace(/\.?0*Z$/, "Z")),
      overload(["any"], "string", (value) => toText(toJson(value))),
    ],
    bool: [overload(["boolean"], "boolean", (value) => value), overload(["string"], "boolean", readBoolean)],
    int: [
      overload(["number"], "number", (value) =>
        Math.abs(value) < INT64_LIMIT ? finite(Math.trunc(value)) : fail("too large for int()"),
      ),
      overload(["string"], "number", readInteger),
      overload(["timestamp"], "number", (time) => Math.floor(time.getTime() / 1000)),
    ],
    double: [
      overload(["number"], "number", (value) => value),
      overload(["string"], "number", (text) => (DECIMAL.test(text) ? finite(Number(text)) : fail("not a number"))),
    ],

    contains: [overload(["string", "string"], "boolean", (text, part) => text.includes(part))],
    startsWith: [overload(["string", "string"], "boolean", (text, part) => text.startsWith(part))],
    endsWith: [overload(["string", "string"], "boolean", (text, part) => text.endsWith(part))],
    matches: [overload(["string", "string"], "boolean", (text, pattern) => compilePattern(pattern).test(text))],
    lowerAscii: [overload(["string"], "string", (text) => text.replaceAll(/[A-Z]+/g, (run) => run.toLowerCase()))],
    upperAscii: [overload(["string"], "string", (text) => text.replaceAll(/[a-z]+/g, (run) => run.toUpperCase()))],
    trim: [overload(["string"], "string", (text) => text.replace(OUTER_SPACE, ""))],
    replace: [overload(["string", "string", "string"], "string", (text, from, to) => text.replaceAll(from, () => to))],
    indexOf: [
      overload(["string", "string"], "number", (text, part) => position(text, text.indexOf(part))),
      overload(["string", "string", "number"], "number", (text, part, from) =>
        position(text, text.indexOf(part, offset(text, from))),
      ),
    ],
    lastIndexOf: [
      overload(["string", "string"], "number", (text, part) => position(text, text.lastIndexOf(part))),
      overload(["string", "string", "number"], "number", (text, part, from) =>
        position(text, text.lastIndexOf(part, offset(text, from))),
      ),
    ],
    substring: [
      overload(["string", "number"], "string", (text, start) => text.slice(offset(text, start))),
      overload(["string", "number", "number"], "string", (text, start, end) =>
        start > end ? fail("substring() ends before it starts") : text.slice(offset(text, start), offset(text, end)),
      ),
    ],
    split: [overload(["string", "string"], "list", split), overload(["string", "string", "number"], "list", split)],
    join: [overload(["list"], "string", join), overload(["list", "string"], "string", join)],
    within: [overload(["string", "string"], "boolean", within)],

    put: [overload(["map", "any", "any"], "map", (map, key, value) => ({ ...map, [toKey(key)]: value }))],
    zip: [overload(["list", "list"], "list", zip)],
    flatten: [overload(["list"], "list", (list) => list.flat())],
    sum: [overload(["list"], "number", sum)],
    min: extreme("min", -1),
    max: extreme("max", 1),

    "optional.of": [overload(["any"], "optional", (value) => new Optional(value))],
    "optional.none": [overload([], "optional", () => new Optional(undefined))],
    hasValue: [overload(["optional"], "boolean", ({ value }) => value !== undefined)],
    value: [overload(["optional"], "any", ({ value }) => (value === undefined ? fail("the value is absent") : value))],

    timestamp: [
      overload(["string"], "timestamp", readTimestamp),
      overload(["number"], "timestamp", fromSeconds),
      overload(["timestamp"], "timestamp", (time) => time),
    ],
    duration: [overload(["string"], "duration", readDuration), overload(["duration"], "duration", (span) => span)],
    ...Object.fromEntries(Object.entries(TIMESTAMP_FIELDS).map(([name, read]) => [name, timeGetter(name, read)])),
  }),
);

function fail(message: string): never {
  throw new EvaluationError(message);
}

const MOST_PATTERNS_KEPT = 200;
const patterns = new Map<string, RE2JS>();

/** RE2 matches in linear time, whatever the pattern and the text. */
export function compilePattern(source: string): RE2JS {
  let pattern = patterns.get(source);
  if (pattern) return pattern;
  try {
    pattern = re2().compile(source);
  } catch (error) {
    fail(`not an RE2 pattern: ${messageOf(error).replace("error parsing regexp: ", "")}`);
  }
  if (patterns.size >= MOST_PATTERNS_KEPT) patterns.clear();
  patterns.set(source, pattern);
  return pattern;
}

function readBoolean(text: string): boolean {
  if (/^(true|True|TRUE|t|T|1)$/.test(text)) return true;
  return /^(false|False|FALSE|f|F|0)$/.test(text) ? false : fail("not true or false");
}

function readInteger(text: string): number {
  const isExact = /^[+-]?\d+$/.test(text) && Number.isSafeInteger(Number(text));
  return isExact ? Number(text) : fail("not a whole number that JSON can hold");
}

/** CEL counts code points, where JavaScript counts UTF-16 units. */
function countCharacters(text: string): number {
  let count = 0;
  for (const _ of text) count++;
  return count;
}

function position(text: string, unitOffset: number): number {
  return unitOffset < 0 ? -1 : countCharacters(text.slice(0, unitOffset));
}

function offset(text: string, index: number): number {
  let [units, left] = [0, index];
  for (; left > 0 && units < text.length; left--) units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
  return left === 0 ? units : fail(`the text has no position ${index}`);
}

function split(text: string, separator: string, most = -1): string[] {
  const parts = separator === "" ? [...text] : text.split(separator);
  if (most < 0 || parts.length <= most) return parts;
  return most === 0 ? [] : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)];
}

function join(list: Value[], separator = ""): string {
  return list.map((element) => toText(toJson(element))).join(separator);
}

/** Lists of different lengths are an error, since dropping the rest would let it pass a guard unchecked. */
function zip(left: Value[], right: Value[]): Value[] {
  if (left.length !== right.length) fail(`zip() got lists of ${left.length} and ${right.length} elements`);
  return left.map((element, index) => [element, right[index] as Value]);
}

function sum(list: Value[]): number {
  const addend = (value: Value) => (typeof value === "number" ? value : fail(`sum() can't add ${describe(value)}`));
  return list.reduce<number>((total, value) => calculate(total, "+", addend(value)), 0);
}

function extreme(name: string, sign: number): Overload[] {
  const pick = (list: Value[]) =>
    list.length === 0
      ? fail(`${name}() of an empty list`)
      : list.reduce((best, value) => (compare(value, best) * sign > 0 ? value : best));
  const ofArguments = (count: number) => overload(Array<"any">(count).fill("any"), "any", (...list) => pick(list));
  return [overload(["list"], "any", pick), ...[2, 3, 4, 5, 6, 7, 8].map(ofArguments)];
}

function timeGetter(name: string, read: (time: Date) => number): Overload[] {
  const unitNs = DURATION_FIELDS[name];
  return [
    overload(["timestamp"], "number", read),
    overload(["timestamp", "string"], "number", (time, zone) => read(inZone(time, zone))),
    ...(unitNs ? [overload(["duration"], "number", ({ ns }) => Number(ns / BigInt(unitNs)))] : []),
  ];
}
