import type { Logger } from "pino";
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";

const MAX_PAGES = 1000;

export type ListPage = (cursor: string | undefined) => Promise<JsonObject>;

/** The entries under `key` on every page of a list. */
export async function readPages(key: string, listPage: ListPage, logger: Logger): Promise<Json[]> {
  const pages: Json[][] = [];
  const cursors = new Set<string>();
  let cursor: string | undefined;
  while (cursors.size < MAX_PAGES) {
    const { [key]: entries, nextCursor } = await listPage(cursor);
    if (!Array.isArray(entries)) throw new Error(`Its answer has no "${key}" list.`);
    pages.push(entries);

    if (typeof nextCursor !== "string" || !nextCursor) return pages.flat();
    if (cursors.has(nextCursor)) {
      logger.warn(`Stopped listing ${key} at a page that had come before`);
      return pages.flat();
    }
    cursor = nextCursor;
    cursors.add(cursor);
  }
  throw new Error(`Its list goes on for more than ${MAX_PAGES} pages.`);
}

/**
 * Prompts, resources or templates by the field that names each. A client rejects a whole list over one odd entry, so
 * those without that field are skipped, and the rest get a name and lose their nulls.
 */
export function definitionsBy(field: string, entries: readonly Json[]): Map<string, JsonObject> {
  const definitions = new Map<string, JsonObject>();
  for (const entry of entries) {
    if (!isJsonObject(entry) || nestsDeeperThan(entry, LIMITS.argumentDepth)) continue;
    const { [field]: id, name, arguments: args } = entry;
    if (typeof id !== "string") continue;
    definitions.set(id, {
      ...withoutNulls(entry),
      name: typeof name === "string" ? name : id,
      ...(Array.isArray(args) && { arguments: args.filter(isJsonObject).map(withoutNulls) }),
    });
  }
  return definitions;
}

function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}
