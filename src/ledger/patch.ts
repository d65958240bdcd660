import { isJsonObject, type Json, type JsonObject, objectOf, setEntry } from "../common/json.js";

/**
 * What turns one list or object into another. Under each key or index that differs stands `[value]` to put there, `[]`
 * to remove it, a splice of the list or text that is there, or a patch for what is there.
 */
export type Patch = { [key: string]: [Json] | [] | Splice | Patch };

type Splice = [start: number, removed: number, inserted: Json[] | string];
type Container = Json[] | JsonObject;

/** Below this a value is replaced whole, which keeps the recursion off the stack's limit. */
const MAX_DEPTH = 32;
/** A text that keeps less than this is replaced whole. */
const MIN_KEPT_CHARACTERS = 1024;
const ARRAY_INDEX = /^(?:0|[1-9]\d{0,9})$/;
const MAX_ARRAY_INDEX = 2 ** 32 - 2;

/** Parts that are the same object are not looked into. Undefined when no patch would give `after` exactly. */
export function patchBetween(before: Container, after: Container, depth = 0): Patch | undefined {
  if (depth === MAX_DEPTH || !canPatch(before, after)) return undefined;
  const changes: [string | number, Patch[string]][] = [];
  const compare = (key: string | number, old: Json | undefined, value: Json | undefined) => {
    const change = old === value ? undefined : changeBetween(old, value, depth + 1);
    if (change) changes.push([key, change]);
  };
  if (Array.isArray(before) && Array.isArray(after)) {
    for (let index = 0; index < after.length; index++) compare(index, before[index], after[index]);
    if (before.length > after.length) changes.push([after.length, []]);
  } else {
    const [old, values] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    for (const key of new Set([...values.keys(), ...old.keys()])) compare(key, old.get(key), values.get(key));
  }
  // Unlike assignment, fromEntries keeps a key named __proto__ as data.
  return Object.fromEntries(changes);
}

/**
 * Changes `target` in place, so that a patch costs its own size and not the target's. A patch that was masked, or does
 * not fit, gives some value and never throws.
 */
export function applyPatch(target: Json | undefined, patch: JsonObject): Container {
  if (Array.isArray(target)) {
    for (const [key, change] of Object.entries(patch)) {
      const index = Math.min(Number.parseInt(key, 10) || 0, target.length);
      const value = applyChange(target[index], change);
      if (value === undefined) target.splice(index);
      else target[index] = value;
    }
    return target;
  }
  const members = objectOf(target);
  for (const [key, change] of Object.entries(patch)) {
    // Plain reading would take a key named __proto__ for the prototype.
    const value = applyChange(Object.hasOwn(members, key) ? members[key] : undefined, change);
    if (value === undefined) delete members[key];
    else setEntry(members, key, value);
  }
  return members;
}

/** Undefined when the two are equal. */
function changeBetween(old: Json | undefined, value: Json | undefined, depth: number): Patch[string] | undefined {
  if (value === undefined) return [];
  if (typeof old === "string" && typeof value === "string") return spliceText(old, value) ?? [value];
  if (!isContainer(old) || !isContainer(value)) return [value];
  if (isSameRecord(old, value)) return undefined;
  const change = spliceList(old, value) ?? patchBetween(old, value, depth) ?? [value];
  return Object.keys(change).length > 0 ? change : undefined;
}

/** A quick test for the unchanged items of a long list, which are copies and so not the same object. */
function isSameRecord(old: Container, value: Container): boolean {
  if (Array.isArray(old) || Array.isArray(value)) return false;
  const [oldKeys, keys] = [Object.keys(old), Object.keys(value)];
  return (
    oldKeys.length === keys.length && keys.every((key, index) => key === oldKeys[index] && old[key] === value[key])
  );
}

function applyChange(old: Json | undefined, change: Json): Json | undefined {
  if (isJsonObject(change)) return applyPatch(old, change);
  if (!Array.isArray(change)) return undefined;
  const [start, removed, inserted] = change;
  if (typeof start !== "number" || typeof removed !== "number") return start;
  if (typeof old === "string" && typeof inserted === "string") {
    return old.slice(0, start) + inserted + old.slice(start + removed);
  }
  if (!Array.isArray(old) || !Array.isArray(inserted)) return old;
  return old.slice(0, start).concat(inserted, old.slice(start + removed));
}

function spliceText(before: string, after: string): Splice | undefined {
  if (before.length < MIN_KEPT_CHARACTERS) return undefined;
  const { head, tail } = commonEnds(before, after, Object.is);
  if (head + tail < MIN_KEPT_CHARACTERS) return undefined;
  return [head, before.length - head - tail, after.slice(head, after.length - tail)];
}

/** For items that were only put in or only taken out, ahead of others, all of whose indexes have changed. */
function spliceList(before: Container, after: Container): Splice | undefined {
  if (!Array.isArray(before) || !Array.isArray(after) || before.length === after.length) return undefined;
  const isSame = (a?: Json, b?: Json) => a === b || JSON.stringify(a) === JSON.stringify(b);
  if (!isSame(before.at(-1), after.at(-1))) return undefined;
  const { head, tail } = commonEnds(before, after, isSame);
  if (head + tail < Math.min(before.length, after.length)) return undefined;
  return [head, before.length - head - tail, after.slice(head, after.length - tail)];
}

/** How many items the two share at the start, and how many more at the end. */
function commonEnds(before: ArrayLike<Json>, after: ArrayLike<Json>, isSame: (a?: Json, b?: Json) => boolean) {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && isSame(before[head], after[head])) head++;
  while (head + tail < shorter && isSame(before[before.length - 1 - tail], after[after.length - 1 - tail])) tail++;
  return { head, tail };
}

function canPatch(before: Container, after: Container): boolean {
  if (Array.isArray(before) || Array.isArray(after)) return Array.isArray(before) && Array.isArray(after);
  // A patch adds new keys at the end, and their order shows in what a tool is sent.
  const [oldKeys, keys] = [orderedKeysOf(before), orderedKeysOf(after)];
  const remaining = new Set(keys);
  return oldKeys.filter((key) => remaining.has(key)).every((key, index) => key === keys[index]);
}

/** As in JSON text, a key whose value is undefined is not there. Keys that are indexes sort themselves. */
function orderedKeysOf(object: JsonObject): string[] {
  const isIndex = (key: string) => ARRAY_INDEX.test(key) && Number(key) <= MAX_ARRAY_INDEX;
  return Object.keys(object).filter((key) => object[key] !== undefined && !isIndex(key));
}

function isContainer(value: Json | undefined): value is Container {
  return typeof value === "object" && value !== null;
}
