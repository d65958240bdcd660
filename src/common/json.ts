export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
export type JsonType = "null" | "boolean" | "number" | "string" | "array" | "object";

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function jsonTypeOf(value: Json): JsonType {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : (typeof value as JsonType);
}

/** Reads, but finds nothing inherited, such as `constructor`. */
export function getEntry<Entry>(map: Readonly<Record<string, Entry>>, key: string): Entry | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Assigns, but keeps `__proto__` a plain key. So would `Object.fromEntries`, which is several times slower. */
export function setEntry<Entry>(map: Record<string, Entry>, key: string, value: Entry): void {
  if (key !== "__proto__") map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

/** The value that `text` spells, or undefined when it is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** Whether lists and objects nest more than `depth` levels. It looks no deeper than that, so the stack is safe. */
export function nestsDeeperThan(value: Json, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depth === 0) return true;
  if (Array.isArray(value)) return value.some((inner) => nestsDeeperThan(inner, depth - 1));
  for (const key in value) if (nestsDeeperThan(value[key] ?? null, depth - 1)) return true;
  return false;
}

/** Whether `value` takes at most so many bytes as JSON. Most values are far smaller, and need not be written out. */
export function fitsIn(bytes: number, value: Json): boolean {
  return mostBytesOf(value) <= bytes || Buffer.byteLength(JSON.stringify(value)) <= bytes;
}

/** A character takes at most 6 bytes, as an escape, and a number at most 25. Each part counts its own separator. */
function mostBytesOf(value: Json): number {
  if (typeof value === "string") return 6 * value.length + 3;
  if (typeof value !== "object" || value === null) return 26;
  let bytes = 3;
  if (Array.isArray(value)) for (const inner of value) bytes += mostBytesOf(inner);
  else for (const key in value) bytes += mostBytesOf(key) + mostBytesOf(value[key] ?? null);
  return bytes;
}

/** Below this, JSON text has a number as whole digits, which a tool may take for an id. */
const SMALLEST_WITH_EXPONENT = 1e21;
/** Any number that is written with at most this many significant digits reads back as it was written. */
const EXACT_DIGITS = 15;

/**
 * Whether a number may not be the one that was written. `1e999` parses as Infinity, and a 64-bit id loses its last
 * digits and so names another record. Trailing zeros prove nothing: 9007199254741001 parses as 9007199254741000.
 */
export function holdsInexactNumber(value: Json): boolean {
  if (typeof value === "number") {
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false;
    if (Math.abs(value) < SMALLEST_WITH_EXPONENT || !Number.isFinite(value)) return true;
    return Number(value.toPrecision(EXACT_DIGITS)) !== value;
  }
  return typeof value === "object" && value !== null && Object.values(value).some(holdsInexactNumber);
}

/** The value if it is an object, and else an empty one. */
export function objectOf(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

/** The value if it is a list, and else an empty one. */
export function arrayOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** A string as it is, and anything else as JSON. */
export function toText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The part that these keys and indexes lead to. Nothing inherited is ever found. */
export function valueAt(whole: Json | undefined, path: readonly (string | number)[]): Json | undefined {
  let part = whole;
  for (const key of path) {
    if (typeof part !== "object" || part === null) return undefined;
    part = getEntry(part as JsonObject, String(key));
  }
  return part;
}
