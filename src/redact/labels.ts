import type { Json, JsonObject } from "../common/json.js";

const FLAG = /^--?[A-Za-z][\w.-]{0,63}$/;
const HEADER = /^(?:authorization|cookie|x-api-key)$/i;

/** The name that a neighbour gives a member: `{name, value}`, a flag among a command's words, or a header in a pair. */
export function labelOf(parent: Json[] | JsonObject, key: string | number): string | undefined {
  if (Array.isArray(parent)) {
    const previous = parent[Number(key) - 1];
    return typeof previous === "string" && (FLAG.test(previous) || HEADER.test(previous)) ? previous : undefined;
  }
  const label = key === "value" ? (parent.name ?? parent.key) : undefined;
  return typeof label === "string" ? label : undefined;
}

/** Whether a member has a label or is one, so that it can't be masked apart from its neighbour. */
export function isPaired(parent: Json[] | JsonObject, key: string | number): boolean {
  if (Array.isArray(parent)) return (labelOf(parent, key) ?? labelOf(parent, Number(key) + 1)) !== undefined;
  return ["name", "key", "value"].includes(String(key)) && "value" in parent && labelOf(parent, "value") !== undefined;
}

/** Tells a list of two headers' names from a name and its value. */
export function isHeaderName(word: string): boolean {
  return /^[A-Za-z][a-z]*(?:-[A-Za-z]+)*$/.test(word);
}
