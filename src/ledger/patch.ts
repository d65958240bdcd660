import { isJsonObject, type Json, type JsonObject, setEntry } from "../common/json.js";

/**
 * What turns one list or object into another. Under each key or index that differs stands `[value]` to put there, `[]`
 * to remove it, or a patch for what is there. A value keeps the names above it, so a patch is masked as the whole is.
 */
export type Patch = { [key: string]: [Json] | [] | Patch };

type Container = Json[] | JsonObject;

/** Below this a value is replaced whole, which keeps the recursion off the stack's limit. */
const MAX_DEPTH = 32;

/** Parts that are the same object are not looked into. Undefined when no patch would give `after` exactly. */
export function patchBetween(before: Container, after: Container, depth = 0): Patch | undefined {
  if (depth === MAX_DEPTH || !canPatch(before, after)) return undefined;
  const changes: [string | number, Patch[string]][] = [];
  const compare = (key: string | number, old: Json | undefined, value: Json | undefined) => {
    if (old === value) return;
    const inner = isContainer(old) && isContainer(value) ? patchBetween(old, value, depth + 1) : undefined;
    changes.push([key, inner ?? (value === undefined ? [] : [value])]);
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
  const changed = (old: Json | undefined, change: Json) =>
    isJsonObject(change) ? applyPatch(old, change) : Array.isArray(change) ? change[0] : undefined;
  if (Array.isArray(target)) {
    for (const [key, change] of Object.entries(patch)) {
      const index = Math.min(Number.parseInt(key, 10) || 0, target.length);
      const value = changed(target[index], change);
      if (value === undefined) target.splice(index);
      else target[index] = value;
    }
    return target;
  }
  const members = isJsonObject(target) ? target : {};
  for (const [key, change] of Object.entries(patch)) {
    // Plain reading would take a key named __proto__ for the prototype.
    const value = changed(Object.hasOwn(members, key) ? members[key] : undefined, change);
    if (value === undefined) delete members[key];
    else setEntry(members, key, value);
  }
  return members;
}

function canPatch(before: Container, after: Container): boolean {
  if (Array.isArray(before) || Array.isArray(after)) return Array.isArray(before) && Array.isArray(after);
  // In `{name, value}` the name says whether the value is a secret, so the two must stay together.
  if (Object.hasOwn(after, "value")) return false;
  // A patch adds new keys at the end, and their order shows in what a tool is sent.
  const [oldKeys, keys] = [keysOf(before), keysOf(after)];
  const remaining = new Set(keys);
  return oldKeys.filter((key) => remaining.has(key)).every((key, index) => key === keys[index]);
}

/** As in JSON text, a key whose value is undefined is not there. */
function keysOf(object: JsonObject): string[] {
  return Object.keys(object).filter((key) => object[key] !== undefined);
}

function isContainer(value: Json | undefined): value is Container {
  return typeof value === "object" && value !== null;
}
