import type { Json, JsonObject } from "../common/json.js";

const FLAG = /^--?[A-Za-z][\w.-]{0,63}$/;

/** The name that a neighbour gives a member: `{name, value}` in lists of headers, or a flag in a command's words. */
export function labelOf(parent: Json[] | JsonObject, key: string | number): string | undefined {
  if (Array.isArray(parent)) {
    const previous = parent[Number(key) - 1];
    return typeof previous === "string" && FLAG.test(previous) ? previous : undefined;
  }
  const label = key === "value" ? (parent.name ?? parent.key) : undefined;
  return typeof label === "string" ? label : undefined;
}

/** Whether a member has a label or is one, so that it can't be masked apart from its neighbour. */
export function isPaired(parent: Json[] | JsonObject, key: string | number): boolean {
  if (Array.isArray(parent)) return (labelOf(parent, key) ?? labelOf(parent, Number(key) + 1)) !== undefined;
  return ["name", "key", "value"].includes(String(key)) && "value" in parent && labelOf(parent, "value") !== undefined;
}
