import { type Kind, kindOf, type Value } from "../../../workflow/expressions/values.js";

type Scalar = string | number;

/** A set of things that an expression may come to. That it has no value is one of them. */
export interface Domain {
  /** A sum of the kinds below. */
  readonly kinds: number;
  /** The least and the greatest number. Both are doubles, so a strict bound is the double beside it. */
  readonly least: number;
  readonly most: number;
  /** The only strings and numbers, when they are few. */
  readonly only?: readonly Scalar[];
  readonly not: readonly Scalar[];
}

export const FAILS = 1;
export const NULL = 2;
export const TRUE = 4;
export const FALSE = 8;
export const NUMBER = 16;
export const STRING = 32;
export const LIST = 64;
export const MAP = 128;
/** A timestamp, a duration or an optional. */
export const EXOTIC = 256;
export const BOOLEAN = TRUE | FALSE;
export const JSON_VALUE = NULL | BOOLEAN | NUMBER | STRING | LIST | MAP;
export const VALUE = JSON_VALUE | EXOTIC;
export const ANY = VALUE | FAILS;

const KINDS: Readonly<Record<string, number>> = {
  null: NULL,
  boolean: BOOLEAN,
  number: NUMBER,
  integer: NUMBER,
  string: STRING,
  list: LIST,
  array: LIST,
  map: MAP,
  object: MAP,
  any: VALUE,
};

/** The kinds of a type, as CEL or JSON Schema names it. */
export function kindsNamed(name: Kind | string): number {
  return Object.hasOwn(KINDS, name) ? (KINDS[name] ?? 0) : EXOTIC;
}

export function of(kinds: number, least = -Infinity, most = Infinity): Domain {
  return { kinds, least, most, not: [] };
}

/** JSON text can spell a number that reads as infinite, but no expression gives one. */
export function finite(kinds: number): Domain {
  return of(kinds, -Number.MAX_VALUE, Number.MAX_VALUE);
}

function isScalar(value: unknown): value is Scalar {
  return typeof value === "string" || typeof value === "number";
}

function kindOfValue(value: Value | undefined): number {
  if (value === undefined) return FAILS;
  if (typeof value === "boolean") return value ? TRUE : FALSE;
  return kindsNamed(kindOf(value));
}

/** The smallest domain with these values. */
export function around(values: readonly (Value | undefined)[]): Domain {
  const kinds = values.reduce<number>((sum, value) => sum | kindOfValue(value), 0);
  return tidy({ ...of(kinds), only: values.filter(isScalar) });
}

/** Every value but these, which are no lists and no maps. */
export function besides(values: readonly Value[]): Domain {
  const gone = values.reduce<number>((sum, value) => sum | (isScalar(value) ? 0 : kindOfValue(value)), 0);
  return { ...of(VALUE & ~gone), not: values.filter(isScalar) };
}

export function contains({ kinds, least, most, only, not }: Domain, value: Value | undefined): boolean {
  if (!(kinds & kindOfValue(value))) return false;
  if (!isScalar(value)) return true;
  if (typeof value === "number" && (value < least || value > most)) return false;
  return (only?.includes(value) ?? true) && !not.includes(value);
}

export function meet(a: Domain, b: Domain): Domain {
  return tidy({
    kinds: a.kinds & b.kinds,
    least: Math.max(a.least, b.least),
    most: Math.min(a.most, b.most),
    only: a.only && b.only ? a.only.filter((value) => b.only?.includes(value)) : (a.only ?? b.only),
    not: b.not.length ? [...new Set([...a.not, ...b.not])] : a.not,
  });
}

function tidy(domain: Domain): Domain {
  let { kinds, least, most, only, not } = domain;
  if (only) {
    only = only.filter((value) => contains(domain, value));
    const numbers = only.filter((value) => typeof value === "number");
    least = numbers.reduce((low, value) => Math.min(low, value), Infinity);
    most = numbers.reduce((high, value) => Math.max(high, value), -Infinity);
    if (numbers.length === only.length) kinds &= ~STRING;
    not = [];
  }
  if (least > most || (least === most && not.includes(least))) kinds &= ~NUMBER;
  return kinds & NUMBER ? { kinds, least, most, only, not } : { kinds, least: -Infinity, most: Infinity, only, not };
}

/** For a domain that is within the other. */
export function isNarrower(a: Domain, b: Domain): boolean {
  if (a.kinds !== b.kinds || a.least !== b.least || a.most !== b.most) return true;
  return a.only?.length !== b.only?.length || a.not.length !== b.not.length;
}

export function isWithin({ kinds }: Domain, allowed: number): boolean {
  return !(kinds & ~allowed);
}

/** The one value of a domain that has just one. */
export function soleValue({ kinds, least, most, only }: Domain): Value | undefined {
  if (kinds === NULL) return null;
  if (kinds === TRUE || kinds === FALSE) return kinds === TRUE;
  if (kinds === NUMBER && least === most && Number.isFinite(least)) return least;
  return kinds === STRING && only?.length === 1 ? only[0] : undefined;
}

export function printDomain({ kinds, least, most, only, not }: Domain): string {
  const list = (values: readonly Scalar[]) => values.map((value) => JSON.stringify(value)).sort();
  return `${kinds}:${least}:${most}:${only ? `[${list(only)}]` : ""}:${list(not)}`;
}

const double = new Float64Array(1);
const bits = new BigInt64Array(double.buffer);

/** The next double above or below a finite number. */
export function beside(value: number, direction: 1 | -1): number {
  if (value === 0) return direction * Number.MIN_VALUE;
  double[0] = value;
  bits[0] = (bits[0] ?? 0n) + BigInt(Math.sign(value) * direction);
  return double[0] ?? value;
}
